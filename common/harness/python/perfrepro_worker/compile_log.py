"""What torch.compile did in this process. model/compilation.cpp reads the result."""

import contextlib
import logging
import os
import re
import sys
import warnings
from typing import Any, Callable, Dict, Iterator, List

from .after_import import after_import
from .code_places import Places, literals_among

CONFIGS = {"dynamo": "torch._dynamo.config", "inductor": "torch._inductor.config"}
# Dynamo's timers, each inside the one before it, and what the part outside the next is called.
PHASES = {
    "entire_frame_compile": "Dynamo",
    "backend_compile": "AOTAutograd",
    "inductor_compile": "Inductor",
    "code_gen": "code generation",
}


def dynamo_utils() -> Any:
    return sys.modules.get("torch._dynamo.utils")


def traced_frames() -> int:
    return int(dynamo_utils().counters["frames"]["total"]) if dynamo_utils() else 0


def phase_milliseconds() -> Dict[str, float]:
    """Since the process began."""
    spent: Dict[str, float] = {}
    if hasattr(dynamo_utils(), "calculate_time_spent"):
        spent = dynamo_utils().calculate_time_spent()
    else:
        for frame in getattr(dynamo_utils(), "frame_phase_timing", {}).values():
            spent.update({key: spent.get(key, 0) + seconds for key, seconds in frame.items()})
    keys = [key for key in PHASES if key in spent]
    inner = [spent[key] for key in keys[1:]] + [0]
    return {PHASES[key]: 1e3 * max(spent[key] - rest, 0) for key, rest in zip(keys, inner)}


def generated_modules() -> List[Any]:
    cache = getattr(sys.modules.get("torch._inductor.codecache"), "PyCodeCache", None)
    modules = getattr(cache, "modules", None) or list(getattr(cache, "cache", {}).values())
    return [module for module in modules if hasattr(module, "call")]


def generated_code() -> str:
    """Without the paths, which would differ on every line of a diff."""
    texts = []
    for module in generated_modules():
        with contextlib.suppress(OSError), open(module.__file__, encoding="utf-8") as file:
            folder = os.path.dirname(os.path.dirname(module.__file__))
            texts.append(re.sub(re.escape(folder) + r"[\w/.]*", "(cache)", file.read()))
    return "\n\n".join(dict.fromkeys(texts))


@contextlib.contextmanager
def annotated_cpu_kernels() -> Iterator[None]:
    """Inductor would have to compile again to put them into a trace."""

    def annotated(name: str, kernel: Any) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            with sys.modules["torch"].autograd.profiler.record_function(name):
                return kernel(*arguments)

        return call

    kernels = [
        (module, name, kernel)
        for module in generated_modules()
        for name, kernel in vars(module).items()
        if name.startswith("cpp_fused") and callable(kernel)
    ]
    for module, name, kernel in kernels:
        setattr(module, name, annotated(name, kernel))
    yield
    for module, name, kernel in kernels:
        setattr(module, name, kernel)


def config_values() -> Dict[str, str]:
    values = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for prefix, name in CONFIGS.items():
            config = sys.modules.get(name)
            for key in getattr(config, "_config", {}):
                with contextlib.suppress(Exception):
                    values[f"{prefix}.{key}"] = config.__getattr__(key)  # type: ignore[union-attr]
    return literals_among(values)


class CompileLog:
    """Dynamo keeps most of it. This catches what it only raises or logs."""

    def __init__(self) -> None:
        self.skipped_frames: List[Any] = []
        self.messages: List[str] = []
        after_import("torch._dynamo", self.listen)

    def listen(self) -> None:
        self.watch_skipped_frames()
        make_record = logging.getLogRecordFactory()

        def kept_record(*arguments: Any, **keywords: Any) -> logging.LogRecord:
            record = make_record(*arguments, **keywords)
            if (record.name or "").startswith("torch._") and record.levelno == logging.WARNING:
                self.messages.append(record.getMessage())
            return record

        logging.setLogRecordFactory(kept_record)

    def watch_skipped_frames(self) -> None:
        """A graph break inside a loop makes Dynamo give up on the whole function."""
        errors = sys.modules["torch._dynamo.exc"]
        guards = sys.modules["torch._guards"]
        unsupported_init = errors.Unsupported.__init__

        def unsupported(error: Any, *arguments: Any, **keywords: Any) -> None:
            unsupported_init(error, *arguments, **keywords)
            if getattr(error, "skip_frame", False):
                skipped(error, *arguments)

        def skipped(_: Any, *arguments: Any) -> None:
            cause: Any = sys.exc_info()[1]
            stack = getattr(cause, "real_stack", None) or guards.TracingContext.extract_stack()
            reason = str(arguments[0]) if arguments else ""
            if stack and re.search("for/while loop|break in loop", reason):
                self.skipped_frames.append((str(getattr(cause, "msg", reason)), list(stack)))

        errors.Unsupported.__init__ = unsupported
        errors.SkipFrame.__init__ = skipped

    def result(self) -> Dict[str, Any]:
        utils, places = dynamo_utils(), Places()

        def event(function: str, path: str, line: int, reason: Any) -> Dict[str, Any]:
            file = places.of_file(path or "<unknown>")[2]
            text = re.sub(r"/\S*-packages/", "", str(reason))
            return {"function": function, "file": file, "line": line or 0, "reason": text}

        def at(frames: List[Any], reason: str) -> Dict[str, Any]:
            return event(frames[-1].name, frames[-1].filename, frames[-1].lineno, reason)

        breaks = [at(b.user_stack, b.reason) for b in utils.graph_break_reasons if b.user_stack]
        breaks += [at(stack, reason) for reason, stack in self.skipped_frames]
        fallbacks = [
            at(stack[:1], "it has a graph break inside a loop") for _, stack in self.skipped_frames
        ]
        attempts: Dict[Any, int] = {}
        for frame in getattr(utils, "get_compilation_metrics", list)():
            if getattr(frame, "co_name", None):
                key = (frame.co_name, frame.co_filename, frame.co_firstlineno)
                # Dynamo keeps only its latest records, but numbers each function's: "0/184".
                number = str(getattr(frame, "compile_id", "")).rpartition("/")[2]
                attempts[key] = 1 + (int(number) if number.isdigit() else attempts.get(key, 0))
                is_listed = any(known["function"] == frame.co_name for known in fallbacks)
                if frame.fail_type and not is_listed and "Limit" not in str(frame.fail_reason):
                    fallbacks.append(event(*key, frame.fail_reason))
        recompiles = []
        for code, reasons in utils.guard_failures.items():
            key = (code.co_name, code.co_filename, code.co_firstlineno)
            count = max(attempts.get(key, 0) - 1, 1)
            recompiles.append(dict(event(*key, reasons[-1]), count=count))
        for message in self.messages:
            found = re.search(r"hit config\.(\w+ \(\d+\)).*?'(.*?)' \((.*?):(\d+)\)", message, re.S)
            if found:
                limit, function, path, line = found.groups()
                fallbacks.append(event(function, path, int(line), "it reached " + limit))
        return {
            "graphs": int(utils.counters["stats"]["unique_graphs"]),
            "graph_breaks": breaks,
            "recompiles": recompiles,
            "fallbacks": fallbacks,
            "skipped_cuda_graphs": [
                re.sub(r"\.?\s*Found from.*", "", text, flags=re.S)
                for text in self.messages
                if "skipping cudagraph" in text
            ],
            "config": config_values(),
            "code": generated_code(),
        }
