"""Does a workload's imports once, in a parent process, so that its forks start quickly.

It runs the imports that the file begins with, which would have run first in any case. Later it adds
the modules that forks loaded while setting up, if they belong to packages that it already has.
"""

import ast
import contextlib
import importlib.util
import os
import random
import sys
from typing import Any, Iterator, List, Set

from .sites import is_installed

# pyarrow, and so pandas, starts this one. jemalloc does without it in a fork.
FORK_SAFE_THREADS = {"jemalloc_bg_thd"}
STATELESS_FILES = {"/dev/null", "/dev/random", "/dev/urandom"}


def leading_imports(path: str) -> List[ast.stmt]:
    with open(path, "rb") as file:
        statements = ast.parse(file.read(), path).body
    imports: List[ast.stmt] = []
    for statement in statements:
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            imports.append(statement)
        elif not isinstance(statement, ast.Expr) or isinstance(statement.value, ast.Call):
            break  # it may prepare for the next import, as by setting a variable
    return imports


def open_files() -> Set[str]:
    links = (os.path.join("/proc/self/fd", number) for number in os.listdir("/proc/self/fd"))
    return {os.readlink(link) for link in links if os.path.lexists(link)}


def has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def obstacle_to_forking(earlier_files: Set[str]) -> str:
    """CUDA and OpenMP leave threads behind, and so does much else that a fork would break."""
    # OpenBLAS ends its own threads when the process forks.
    pid = os.fork()
    if pid == 0:
        os._exit(0)
    os.waitpid(pid, 0)
    for thread in set(os.listdir("/proc/self/task")) - {str(os.getpid())}:
        with contextlib.suppress(OSError), open(f"/proc/self/task/{thread}/comm") as file:
            name = file.read().strip()
            if name not in FORK_SAFE_THREADS:
                return f"start a thread ({name})"
    for path in open_files() - earlier_files - STATELESS_FILES:
        return f"keep a file open ({os.path.basename(path)})"
    return "start a process" if has_children() else ""


class Preloader:
    """Its notes in `folder` last for the whole command, so that later parents start from them."""

    def __init__(self, path: str, folder: str) -> None:
        self.path = path
        self.late_modules = os.path.join(folder, "late_modules")
        self.refusal = os.path.join(folder, "cannot_fork")
        self.first_variables = dict(os.environ)
        self.first_folder = os.getcwd()
        self.has_loaded = False
        self.is_unchanged = True
        self.tried: Set[str] = set()
        # Whether the imports drew random numbers.
        self.drew = False

    def preload(self) -> bool:
        """Returns False if what it loaded would not survive a fork. It then never loads again."""
        if os.path.exists(self.refusal):
            return True
        modules, files = len(sys.modules), open_files()
        # A fork does each import again, and so reports a failure with the file's own traceback.
        with contextlib.suppress(BaseException):
            if not self.has_loaded:
                self.has_loaded = True
                self.run_leading_imports()
            self.import_late_modules()
        obstacle = obstacle_to_forking(files) if len(sys.modules) > modules else ""
        if obstacle:
            with open(self.refusal, "w") as file:
                file.write(obstacle)
        return not obstacle

    def find_neighbours(self) -> None:
        if os.path.dirname(self.path) not in sys.path[:1]:
            sys.path.insert(0, os.path.dirname(self.path))

    def run_leading_imports(self) -> None:
        from . import adapter  # noqa: F401
        from .frameworks.base import SEED

        torch: Any = importlib.util.find_spec("torch") and importlib.import_module("torch")
        random.seed(SEED)
        if torch:
            importlib.import_module(".frameworks.torch_part", __package__)
            torch.manual_seed(SEED)
        if "numpy" in sys.modules:
            importlib.import_module("numpy.random").seed(SEED)
        seeded = torch and torch.get_rng_state().tolist()
        self.find_neighbours()
        module = ast.parse("")
        module.body = leading_imports(self.path)
        exec(compile(module, self.path, "exec"), {"__name__": "workload", "__file__": self.path})
        self.drew = bool(torch) and torch.get_rng_state().tolist() != seeded

    def import_late_modules(self) -> None:
        with open(self.late_modules) as file:
            names = file.read().split()
        for name in names:
            if name not in self.tried and name.split(".")[0] in sys.modules:
                self.tried.add(name)
                with contextlib.suppress(Exception):
                    importlib.import_module(name)

    @contextlib.contextmanager
    def watch_imports(self) -> Iterator[None]:
        """In a fork: notes what is imported meanwhile, unless it might have read a new variable."""
        before, variables = set(sys.modules), dict(os.environ)
        yield
        self.is_unchanged = self.is_unchanged and variables == dict(os.environ)
        if not self.has_loaded or not self.is_unchanged:
            return
        names = [name for name in list(sys.modules) if name not in before and is_of_a_library(name)]
        with contextlib.suppress(OSError), open(self.late_modules, "a") as file:
            file.write("".join(name + "\n" for name in names))


def is_of_a_library(name: str) -> bool:
    """The user's own modules may rely on what the file did before it imported them."""
    path = (
        str(vars(sys.modules[name]).get("__file__"))
        if hasattr(sys.modules[name], "__dict__")
        else ""
    )
    return is_installed(path) or path.startswith(os.path.dirname(os.__file__))
