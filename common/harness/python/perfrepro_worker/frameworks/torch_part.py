"""PyTorch, with the settings that a stack has for it. The driver waits for its GPU."""

import contextlib
from typing import Any, Dict, List, Tuple

import torch

from ..settings import Precisions, Settings, live_tensors
from .base import SEED, Framework, Placement


def short_floats_in_use() -> List[Any]:
    dtypes = {getattr(tensor, "dtype", None) for tensor in live_tensors()}
    return sorted((x for x in dtypes if str(x).endswith("float16")), key=str)


def draws_on(device: str, short_floats: List[Any]) -> List[float]:
    """Where the stream has got to, and what it makes of a seed. Releases differ in both."""
    draws = [torch.rand(4, device=device, dtype=torch.float32)]
    torch.manual_seed(SEED)
    for dtype in (torch.float32, torch.float64):
        ones = torch.ones(40, device=device, dtype=dtype)
        draws += [ones.clone().normal_(), ones[:3].clone().normal_(), ones.clone().uniform_()]
        draws += [ones.clone().bernoulli_(0.5), torch.dropout(ones, 0.5, True)]
    draws += [torch.randint(99, (9,), device=device), torch.randperm(9, device=device)]
    # These change more often, which must not cost a workload that has none its comparison.
    for dtype in short_floats:
        with contextlib.suppress(RuntimeError):
            zeros = torch.zeros(40, device=device, dtype=dtype)
            draws += [zeros.clone().normal_(), zeros.clone().uniform_()]
    return [float(value) for draw in draws for value in draw.tolist()]


class Torch(Framework):
    name = "PyTorch"

    def __init__(self, table: Dict[str, Tuple[str, str, str]]) -> None:
        self.settings = Settings(table)
        self.of_stack: Dict[str, str] = {}
        self.device = "cpu"
        self.threads = 0

    def place(self, placement: Placement) -> None:
        self.threads = placement.threads
        if self.threads:
            torch.set_num_threads(self.threads)
        if placement.gpu >= 0:
            self.device = placement.device()
            torch.cuda.set_device(placement.gpu)
            torch.ones(1).to(self.device)  # keeps start-up out of a first call

    def is_on_gpu(self) -> bool:
        return self.device != "cpu"

    def apply_setting(self, key: str, value: str) -> None:
        self.of_stack[key] = value
        self.settings.hold(self.of_stack)

    def hold_to_stack(self) -> None:
        """What the stack and the command line chose wins over what the file sets."""
        self.settings.hold(self.of_stack)
        if self.threads and torch.get_num_threads() != self.threads:
            torch.set_num_threads(self.threads)

    def random_state(self) -> List[Any]:
        on_gpu = [torch.cuda.get_rng_state().tolist()] if self.is_on_gpu() else []
        return [torch.get_rng_state().tolist(), on_gpu]

    def seed(self) -> None:
        torch.manual_seed(SEED)
        self.seeded_state = self.random_state()

    def has_drawn(self) -> bool:
        return self.random_state() != self.seeded_state

    def random_draws(self) -> List[float]:
        if not self.drew_on_import and not self.has_drawn():
            return []
        # A stack's dtype is given to tensors that were drawn as float32.
        is_converted = self.of_stack.get("dtype", "").endswith("float16")
        short_floats = [] if is_converted else short_floats_in_use()
        return draws_on("cpu", short_floats) + draws_on(self.device, short_floats)

    def end_import(self, may_have_drawn: bool) -> None:
        self.drew_on_import = may_have_drawn or self.has_drawn()
        self.hold_to_stack()
        self.on_import = (self.settings.values(), torch.is_grad_enabled())
        self.precisions = Precisions()
        self.default_dtype = torch.get_default_dtype()

    def end_set_up(self) -> Dict[str, str]:
        """Returns the settings that the case made for itself."""
        self.hold_to_stack()
        self.settings.convert_tensors()
        return dict(self.settings.values().items() - self.on_import[0].items())

    def end_case(self) -> None:
        self.settings.restore(self.on_import[0])
        self.precisions.restore()
        torch.set_grad_enabled(self.on_import[1])
        torch.set_default_dtype(self.default_dtype)

    def gpu_bytes(self) -> int:
        return int(torch.cuda.memory_allocated())

    def reset_gpu_peak(self) -> None:
        reset = getattr(torch.cuda, "reset_peak_memory_stats", None)
        (reset or torch.cuda.reset_max_memory_allocated)()
        self.bytes_at_reset = self.gpu_bytes()

    def gpu_peak_bytes(self) -> int:
        return int(torch.cuda.max_memory_allocated() - self.bytes_at_reset)
