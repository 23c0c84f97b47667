"""What a framework's part of the harness can do. Each overrides only what it needs."""

from typing import Any, Dict, List, NamedTuple

SEED = 20201


class Placement(NamedTuple):
    # The GPU's index, or -1 for the CPU.
    gpu: int
    # 0 for the framework's default.
    threads: int

    def device(self) -> str:
        return "cpu" if self.gpu < 0 else f"cuda:{self.gpu}" if self.gpu else "cuda"


class SettingError(Exception):
    """Something that the stack or the command line chose does not hold."""


class Framework:
    """It is made right after its package is imported, and must not start that package's runtime."""

    name = ""

    def place(self, placement: Placement) -> None:
        """Chooses its device and threads."""

    def is_in_use(self) -> bool:
        """Libraries import frameworks that they never run."""
        return True

    def is_on_gpu(self) -> bool:
        return False

    def seed(self) -> None:
        pass

    def random_draws(self) -> List[float]:
        """What it makes of a seed. Two stacks' values are compared only if these agree."""
        return []

    def wait(self, output: Any) -> None:
        """Returns once all the work that was begun is done, whether or not it is in `output`."""

    def begin_case(self) -> None:
        """Comes between a case's set-up and its first call."""

    def remark(self) -> str:
        """On the case that has just been timed."""
        return ""

    def facts(self) -> Dict[str, str]:
        """Its versions, and the settings that change its speed."""
        return {}

    def gpu_bytes(self) -> int:
        return 0
