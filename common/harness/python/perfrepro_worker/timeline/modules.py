"""Source: the outermost calls of modules and of compiled functions, and train() and eval()."""

import functools
import types
from threading import get_ident
from typing import Any, Dict, Tuple

import torch

from ..after_import import keep_from_compiler
from .hooks import Nesting, expect_compiled_code, first_tensor, is_compiling, watch, watched
from .recorder import Recorder
from .results import Results

# What says how long the input of a language model is.
TOKEN_KEYWORDS = ("decoder_input_ids", "input_ids", "inputs_embeds")


def sizes_of(tensor: Any, holds_tokens: bool = False) -> Tuple[int, int]:
    """Its samples, and the length of each if they may be tokens."""
    try:
        sizes = tensor.shape
        samples, length = sizes[0], sizes[1] if holds_tokens or len(sizes) == 2 else 0
    except (AttributeError, IndexError, RuntimeError):  # no tensor, a scalar, or a nested one
        return 0, 0
    return (samples, length) if type(samples) is type(length) is int else (0, 0)


def watch_modules(recorder: Recorder, nesting: Nesting, results: Results) -> None:
    places: Dict[Tuple[type, int], str] = {}
    counts: Dict[str, int] = {}

    def add_call(place: str, start: int, end: int, inputs: Any, keywords: Any, out: Any) -> None:
        tokens = first_tensor(list(map(keywords.get, TOKEN_KEYWORDS))) if keywords else None
        tensor = (
            first_tensor((inputs, keywords) if keywords else inputs) if tokens is None else tokens
        )
        results.note("output", place, out)
        samples, length = sizes_of(tensor, tokens is not None)
        recorder.add_work(("call", start, end, samples, length, place), tensor)

    def after_module(start: int, end: int, arguments: Any, keywords: Any, out: Any) -> None:
        module = arguments[0]
        place = places.get((type(module), id(module)))
        if place is None:
            # A compiled module goes by the name of the one that it wraps.
            name = type(vars(module).get("_modules", {}).get("_orig_mod", module)).__name__
            counts[name] = counts.get(name, -1) + 1
            place = places[type(module), id(module)] = f"{name}#{counts[name]}"
        add_call(place, start, end, arguments[1:], keywords, out)

    module_class: Any = torch.nn.Module
    original = module_class.__call__
    outermost = watched(original, nesting, after_module)

    def call(module: Any, *arguments: Any, **keywords: Any) -> Any:
        """Takes the place of PyTorch's own wrapper, so that inner modules pay for no frame more."""
        if is_compiling():
            return original(module, *arguments, **keywords)
        if get_ident() in nesting:
            return (module._compiled_call_impl or module._call_impl)(*arguments, **keywords)
        return outermost(module, *arguments, **keywords)

    keep_from_compiler(call.__code__)
    functools.update_wrapper(call, original)
    module_class.__call__ = call if original.__name__ == "_wrapped_call_impl" else outermost

    def after_train(start: int, end: int, arguments: Any, keywords: Any, _: Any) -> None:
        trains = arguments[1] if len(arguments) > 1 else keywords.get("mode", True)
        recorder.add(("train" if trains else "eval", start, end, 0, 0, ""))

    watch(module_class, "train", nesting, after_train)

    compile_plainly: Any = getattr(torch, "compile", None)

    @functools.wraps(compile_plainly)
    def compile_and_watch(*arguments: Any, **keywords: Any) -> Any:
        compiled = compile_plainly(*arguments, **keywords)
        expect_compiled_code()
        is_decorator = not arguments and keywords.get("model") is None
        if is_decorator or not isinstance(compiled, types.FunctionType):
            return compiled
        return watched(compiled, nesting, functools.partial(add_call, compiled.__name__ + "()"))

    if compile_plainly:
        setattr(torch, "compile", compile_and_watch)  # noqa: B010
