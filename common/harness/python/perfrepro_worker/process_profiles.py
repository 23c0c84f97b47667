"""Has a workload's Python processes profile themselves, each into a file of one folder.

While the file `on` exists, the descendants of the process that it names are profiled, or every
process if it is empty. SIGURG, which does nothing to other programs, makes a process look again.
"""

import atexit
import contextlib
import json
import os
import signal
import sys
import time
from typing import Any, List, Optional, Union

from .files import write_whole
from .function_profiler import FunctionProfiler
from .recording.base import Recording
from .recording.choice import recording_asked_for

FOLDER = "PERFREPRO_PROFILES"
ANCESTORS = "PERFREPRO_PROFILED_ANCESTORS"
SECONDS_TO_WRITE = 5


class ProfiledProcess:
    """From its making on, this process and each Python process that it starts can be profiled."""

    def __init__(self, folder: str) -> None:
        self.folder = os.environ[FOLDER] = folder
        self.profiler: Optional[Union[FunctionProfiler, Recording]] = None
        self.recording = recording_asked_for(folder)
        self.is_syncing = False
        self.enter()
        signal.signal(signal.SIGURG, self.sync)
        signal.siginterrupt(signal.SIGURG, True)
        atexit.register(self.stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.after_fork)
        exit_at_once = os._exit

        def stop_and_exit(status: int) -> Any:
            """This is how the processes of multiprocessing end."""
            self.stop()
            exit_at_once(status)

        setattr(os, "_exit", stop_and_exit)  # noqa: B010
        self.sync()

    def path(self, suffix: str) -> str:
        return os.path.join(self.folder, f"{os.getpid()}{suffix}")

    def enter(self) -> None:
        self.ancestors = os.environ.get(ANCESTORS, "").split()
        os.environ[ANCESTORS] = " ".join([*self.ancestors, str(os.getpid())])
        with contextlib.suppress(OSError):
            write_whole(self.path(".alive"), "")

    def after_fork(self) -> None:
        if self.profiler:
            self.profiler.pause()
        self.profiler, self.is_syncing = None, False
        self.enter()
        self.sync()

    def is_wanted(self) -> bool:
        with contextlib.suppress(OSError), open(os.path.join(self.folder, "on")) as file:
            return file.read() in ["", *self.ancestors]
        return False

    def sync(self, *_: Any) -> None:
        if self.is_syncing:
            return
        self.is_syncing = True
        while self.is_wanted() != (self.profiler is not None):
            self.stop() if self.profiler else self.start()
        self.is_syncing = False

    def start(self) -> None:
        write_whole(self.path(".busy"), "")
        self.profiler = self.recording or FunctionProfiler()
        self.profiler.resume()

    def stop(self, role: str = "") -> None:
        profiler, self.profiler = self.profiler, None
        if profiler is None:
            return
        profile = profiler.result()
        worker = sys.modules.get("torch.utils.data._utils.worker")
        is_worker = getattr(worker, "_worker_info", None) is not None
        child = "a DataLoader worker" if is_worker else "a child process"
        profile["process"] = role or (child if self.ancestors else "main")
        with contextlib.suppress(OSError):
            write_whole(self.path(f"-{time.monotonic()}.json"), json.dumps(profile))
            os.remove(self.path(".busy"))

    def others(self, suffix: str) -> List[int]:
        names = [name for name in os.listdir(self.folder) if name.endswith(suffix)]
        pids = [int(name[: -len(suffix)]) for name in names]
        return [pid for pid in pids if pid != os.getpid() and os.path.exists(f"/proc/{pid}/fd/0")]

    def signal_others(self) -> None:
        for pid in self.others(".alive"):
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGURG)

    def resume_with_children(self) -> None:
        write_whole(os.path.join(self.folder, "on"), str(os.getpid()))
        self.signal_others()
        self.is_syncing = True  # this one gives the orders
        if self.profiler is None:
            self.start()
        else:
            self.profiler.resume()

    def pause_with_children(self) -> None:
        if self.profiler is None or self.profiler.resumed_at is None:
            return
        self.profiler.pause()
        os.remove(os.path.join(self.folder, "on"))
        self.signal_others()
        deadline = time.monotonic() + SECONDS_TO_WRITE
        while self.others(".busy") and time.monotonic() < deadline:
            time.sleep(0.01)
