"""Offers the bench_ functions of a Python file to perfrepro's driver, which does the measuring.

usage: adapter.py FILE NAME DRIVER RECORDER
It runs under a stack's own interpreter, so it keeps to Python 3.6 and PyTorch 1.2.
common/harness/driver/python_backend.cpp is the other side: each question names a method of Adapter.
"""

import ctypes
import gc
import json
import math
import os
import random
import sys
import traceback
import types
import unittest
from typing import Any, Callable, Dict, Iterator, List

import torch

SEED = 20201
SAMPLED_VALUES = 256
SAMPLED_OUTPUTS = 16
# A stack's key, its place under torch.backends, and what held before the release that brought it.
SWITCHES = {
    "cudnn.enabled": ("cudnn.enabled", "on", "1.2"),
    "cudnn.benchmark": ("cudnn.benchmark", "off", "1.2"),
    "cudnn.deterministic": ("cudnn.deterministic", "off", "1.2"),
    "cudnn.tf32": ("cudnn.allow_tf32", "off", "1.7"),
    "matmul.tf32": ("cuda.matmul.allow_tf32", "off", "1.7"),
    "onednn.enabled": ("mkldnn.enabled", "on", "1.3"),
}
ATTENTION = {"flash": "flash", "efficient": "mem_efficient", "math": "math", "cudnn": "cudnn"}


def backend_at(names: List[str]) -> Any:
    found: Any = torch.backends
    for name in names:
        found = getattr(found, name, None)
    return found


class Settings:
    """PyTorch's global switches, and the dtype and layout of tensors, under a stack's keys."""

    def __init__(self) -> None:
        self.inputs = {"dtype": "float32", "channels_last": "off"}
        self.default_attention = self.attention()

    @staticmethod
    def attention() -> Dict[str, bool]:
        getters = {
            key: backend_at(["cuda", name + "_sdp_enabled"]) for key, name in ATTENTION.items()
        }
        return {key: get() for key, get in getters.items() if get}

    def values(self) -> Dict[str, str]:
        enabled = [key for key, is_on in self.attention().items() if is_on]
        found = dict(self.inputs, sdpa=enabled[0] if len(enabled) == 1 else "auto")
        for key, (place, earlier, _) in SWITCHES.items():
            try:
                value = backend_at(place.split("."))
            except RuntimeError:  # fp32_precision was set, which allow_tf32 refuses to sum up
                continue
            found[key] = earlier if value is None else "on" if value else "off"
        return found

    def apply(self, wanted: Dict[str, str]) -> None:
        held = self.values()
        for key, value in wanted.items():
            if held.get(key) != value:
                self.change(key, value)

    def change(self, key: str, value: str) -> None:
        if key in SWITCHES:
            *owner, name = SWITCHES[key][0].split(".")
            if key in self.values() and backend_at(owner + [name]) is None:
                raise unittest.SkipTest(f"{key}={value} needs PyTorch {SWITCHES[key][2]}")
            setattr(backend_at(owner), name, value == "on")
        elif key == "sdpa":
            if value != "auto" and value not in self.default_attention:
                raise unittest.SkipTest(f"sdpa={value} needs a later PyTorch")
            for name, usually in self.default_attention.items():
                enable = backend_at(["cuda", f"enable_{ATTENTION[name]}_sdp"])
                enable(usually if value == "auto" else value == name)
        elif key == "channels_last" and not hasattr(torch, "channels_last_3d"):
            raise unittest.SkipTest("channels_last=on needs PyTorch 1.5")
        else:
            self.inputs[key] = value

    def convert_tensors(self) -> None:
        """Does to all live tensors what Module.to does. Their random values stay the same."""
        if self.inputs == {"dtype": "float32", "channels_last": "off"}:
            return
        dtype = getattr(torch, self.inputs["dtype"])
        layouts = {4: "channels_last", 5: "channels_last_3d"}
        for found in gc.get_objects():
            if not issubclass(type(found), torch.Tensor) or found.layout != torch.strided:
                continue
            if found.dtype == torch.float32:
                found.data = found.data.to(dtype)
            if self.inputs["channels_last"] == "on" and found.dim() in layouts:
                layout = getattr(torch, layouts[found.dim()])
                found.data = found.data.contiguous(memory_format=layout)
        if dtype != torch.float32:
            torch.set_default_dtype(dtype)


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)
    elif torch.is_tensor(value):
        yield value.detach()
    elif isinstance(value, (int, float)):
        yield torch.tensor(float(value), dtype=torch.float64)
    elif hasattr(value, "__array__"):
        yield torch.tensor(value.tolist(), dtype=torch.float64)


def sample_of(tensor: Any) -> Dict[str, Any]:
    step = tensor.numel() // SAMPLED_VALUES | 1
    values = [abs(v) if isinstance(v, complex) else v for v in tensor.reshape(-1)[::step].tolist()]
    return {
        "shape": str(list(tensor.shape)),
        "values": [float(value) if math.isfinite(value) else None for value in values],
        "is_coarse": tensor.is_cuda or tensor.dtype not in (torch.float32, torch.float64),
    }


def random_draws(device: str) -> List[float]:
    """Where the stream has got to, and what it makes of a seed. Releases differ in both."""
    draws = [torch.rand(4, device=device, dtype=torch.float32)]
    torch.manual_seed(SEED)
    for dtype in (torch.float32, torch.float64):
        ones = torch.ones(40, device=device, dtype=dtype)
        draws += [ones.clone().normal_(), ones[:3].clone().normal_(), ones.clone().uniform_()]
        draws += [ones.clone().bernoulli_(0.5), torch.dropout(ones, 0.5, True)]
    draws += [torch.randint(99, (9,), device=device), torch.randperm(9, device=device)]
    return [float(value) for draw in draws for value in draw.tolist()]


def compiled_graphs() -> int:
    dynamo = sys.modules.get("torch._dynamo.utils")
    return int(dynamo.counters["stats"]["unique_graphs"]) if dynamo else 0


class Adapter:
    def __init__(self, path: str) -> None:
        self.path = path
        self.device = "cpu"
        self.threads = 0
        self.settings = Settings()
        self.of_stack: Dict[str, str] = {}
        self.functions: Dict[str, Callable[[str], Any]] = {}
        self.body: Any = None
        self.first_output: List[Any] = []
        self.failure: Dict[str, str] = {}

    def select_device(self, gpu: int, threads: int) -> None:
        self.threads = threads
        if threads:
            torch.set_num_threads(threads)
        if gpu >= 0:
            self.device = f"cuda:{gpu}" if gpu else "cuda"
            torch.cuda.set_device(gpu)
            torch.ones(1).to(self.device)  # keeps start-up out of a first call

    def apply_setting(self, key: str, value: str) -> None:
        self.of_stack[key] = value
        self.settings.apply(self.of_stack)

    def hold_to_stack(self) -> None:
        """What the stack and the command line chose wins over what the file sets."""
        self.settings.apply(self.of_stack)
        if self.threads and torch.get_num_threads() != self.threads:
            torch.set_num_threads(self.threads)

    def random_state(self) -> List[Any]:
        on_gpu = [torch.cuda.get_rng_state().tolist()] if self.device != "cpu" else []
        return [torch.get_rng_state().tolist(), on_gpu]

    def seed(self) -> None:
        random.seed(SEED)
        torch.manual_seed(SEED)
        if "numpy" in sys.modules:
            __import__("numpy.random").random.seed(SEED)
        self.seeded_state = self.random_state()

    def load(self) -> List[str]:
        with open(self.path, "rb") as file:
            source = file.read()
        name = os.path.splitext(os.path.basename(self.path))[0]
        module = types.ModuleType("workload" if name in sys.modules else name)
        module.__file__ = self.path
        sys.modules[module.__name__] = module
        sys.path[0] = os.path.dirname(self.path)
        sys.argv = [self.path]
        self.seed()
        exec(compile(source, self.path, "exec"), vars(module))
        self.drew_on_import = self.random_state() != self.seeded_state or b"Generator" in source
        self.hold_to_stack()
        self.on_import = (self.settings.values(), torch.is_grad_enabled())
        self.default_dtype = torch.get_default_dtype()
        for key, value in vars(module).items():
            if key.startswith("bench_") and key != "bench_" and callable(value):
                self.functions[key[len("bench_") :]] = value
        return list(self.functions)

    def describe(self) -> Dict[str, Dict[str, str]]:
        facts = {
            "built_for": ".".join(str(torch.__version__).split("+")[0].split(".")[:3]),
            "configuration": torch.__config__.show(),
            "threads": str(torch.get_num_threads()),
            "string_abi": "cxx11" if torch.compiled_with_cxx11_abi() else "pre-cxx11",
            "python": "{}.{}.{}".format(*sys.version_info),
        }
        for name in ("numpy", "timm", "torchaudio", "torchvision", "transformers", "triton"):
            facts[name] = str(getattr(sys.modules.get(name), "__version__", ""))
        return {"facts": facts, "settings": self.settings.values()}

    def set_up(self, name: str) -> Dict[str, str]:
        """Returns the settings that the case made for itself."""
        self.seed()
        self.graphs_before = compiled_graphs()
        self.body = self.functions[name](self.device)
        if not callable(self.body):
            found = type(self.body).__name__
            raise TypeError(f"bench_{name} must return the callable to time, but returned {found}")
        self.hold_to_stack()
        self.settings.convert_tensors()
        self.first_output = []
        self.is_first_call = True
        return dict(self.settings.values().items() - self.on_import[0].items())

    def call(self) -> int:
        try:
            output = self.body()
        except BaseException as error:
            self.failure = self.failure_from(error)
            return 1
        if self.is_first_call:
            self.first_output, self.is_first_call = [output], False
        return 0

    def outputs(self) -> Dict[str, Any]:
        found: Dict[str, Any] = {"tensors": []}
        try:
            for _, tensor in zip(range(SAMPLED_OUTPUTS), tensors_in(self.first_output.pop())):
                found["tensors"].append(sample_of(tensor))
        except (RuntimeError, TypeError, ValueError):
            found["tensors"] = []  # sparse, nested, or no numbers: there is nothing to compare
        if self.drew_on_import or self.random_state() != self.seeded_state:
            found["draws"] = random_draws("cpu") + random_draws(self.device)
        return found

    def tear_down(self) -> bool:
        """Returns whether the case compiled anything."""
        self.body, self.first_output = None, []
        self.settings.apply(self.on_import[0])
        torch.set_grad_enabled(self.on_import[1])
        torch.set_default_dtype(self.default_dtype)
        return compiled_graphs() > self.graphs_before

    def reset_gpu_memory_peak(self) -> None:
        reset = getattr(torch.cuda, "reset_peak_memory_stats", None)
        (reset or torch.cuda.reset_max_memory_allocated)()
        self.allocated_at_reset = torch.cuda.memory_allocated()

    def gpu_memory_peak(self) -> int:
        return int(torch.cuda.max_memory_allocated() - self.allocated_at_reset)

    def failure_from(self, error: BaseException) -> Dict[str, str]:
        if isinstance(error, unittest.SkipTest):
            return {"skipped": str(error)}
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
        ending = traceback.format_exception_only(type(error), error)
        gist = "".join([type(error).__name__, ": ", *str(error).strip().splitlines()[:1]])
        if isinstance(error, ModuleNotFoundError):
            gist += "; --with PACKAGE adds a package to the stack"
        elif isinstance(error, SystemExit):
            gist += '; put the code of a script under `if __name__ == "__main__":`'
        elif isinstance(error, TypeError) and not frames:
            gist += "; bench_<name>(device) returns a callable that takes no arguments"
        lines = ["Traceback (most recent call last):\n", *traceback.format_list(frames), *ending]
        shown = "".join(lines) if frames or isinstance(error, SyntaxError) else ""
        return {"failed": f"{os.path.basename(self.path)} raised {gist}\n{shown}"}

    def answer(self, question: bytes) -> int:
        """Returns the address of a JSON text, which lasts until the next question."""
        method, *arguments = json.loads(question.decode())
        try:
            reply = (
                self.failure
                if method == "failure"
                else {"value": getattr(self, method)(*arguments)}
            )
        except BaseException as error:
            reply = self.failure_from(error)
        text = json.dumps(reply, ensure_ascii=False)
        self.reply = ctypes.create_string_buffer(text.encode(errors="replace"))
        return ctypes.addressof(self.reply)


def main(path: str, name: str, driver_path: str, recorder: str) -> None:
    adapter = Adapter(path)
    ctypes.CDLL(driver_path).perfrepro_serve_python(
        os.fsencode(name),
        os.fsencode(recorder),
        ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(adapter.answer),
        ctypes.CFUNCTYPE(ctypes.c_int)(adapter.call),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
