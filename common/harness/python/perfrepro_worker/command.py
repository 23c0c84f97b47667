"""What perfrepro does inside each Python process of a command; see workloads/command/run.hpp."""

import atexit
import contextlib
import json
import os
import sys
import threading
import time
from typing import Any, Dict

from .after_import import after_import
from .bytecode import keep_bytecode
from .revision import other_environment, steer_imports


class CommandProcess:
    current: "CommandProcess"

    def __init__(self, folder: str, job: Dict[str, Any]) -> None:
        self.folder = folder
        self.job = job
        self.process = os.getpid()
        self.recorder: Any = None
        self.readings: Any = None
        self.clocks: Any = None
        self.watcher: Any = None
        self.settings: Any = None
        self.describing = threading.Lock()
        self.described_by = 0

    def start_recording(self) -> None:
        from .timeline.recorder import Recorder
        from .timers.readings import Readings

        if self.recorder is None:
            self.recorder = Recorder(self.folder)
            self.readings = Readings(self.recorder, self.job)

    def watch_timers(self) -> None:
        from .timers.clocks import ClockPairs
        from .timers.gpu_timers import watch_gpu_timers

        self.start_recording()
        self.clocks = ClockPairs(self.readings)
        self.clocks.watch()
        watch_gpu_timers(self.readings)
        after_import("_pytest.config", self.on_pytest)

    def on_pytest(self) -> None:
        """Many libraries import it, so only a run of its tests counts."""
        manager: Any = sys.modules["_pytest.config"].PytestPluginManager
        create = manager.__init__

        def create_with_plugin(plugins: Any) -> None:
            from .suites.pytest_plugin import Plugin

            create(plugins)
            plugins.register(Plugin(self.begin_suite(has_own_timers=False)))

        manager.__init__ = create_with_plugin

    def begin_suite(self, has_own_timers: bool = True) -> Any:
        """Its cases are timed with no hooks in them."""
        self.start_recording()
        if self.clocks:
            self.job["records_steps"] = False
        if self.clocks and not has_own_timers:
            self.clocks.stop_watching()
        return self.readings

    def on_torch(self) -> None:
        self.hold_settings()
        if self.job["records_steps"]:
            from .timeline.watcher import Watcher

            self.start_recording()
            self.watcher = Watcher(self.recorder, self.job, self.hold_settings)
            self.recorder.before_write.append(self.describe_if_asked)

    def hold_settings(self) -> None:
        """Also at its first step, so that the stack wins over what the script chose meanwhile."""
        torch, threads = sys.modules["torch"], self.job["threads"]
        if threads and torch.get_num_threads() != threads:
            torch.set_num_threads(threads)
        # One that cannot be applied is reported in the description.
        for key, value in self.job["settings"].items():
            with contextlib.suppress(Exception):
                self.known_settings().hold({key: value})

    def known_settings(self) -> Any:
        from .settings import Settings

        self.settings = self.settings or Settings(self.job["table"])
        return self.settings

    def describe_if_asked(self) -> None:
        if "describe" in self.recorder.requests:
            self.describe()

    def describe_when_asked(self) -> None:
        """For a program that is not recorded, and so never calls us."""
        while True:
            with open(os.path.join(self.folder, "requests.json"), encoding="utf-8") as file:
                if "describe" in json.load(file):
                    return self.describe()
            time.sleep(0.05)

    def describe(self) -> None:
        with self.describing:
            if self.described_by != os.getpid():
                from .description import write_description

                self.described_by = os.getpid()
                settings = self.known_settings() if "torch" in sys.modules else None
                write_description(self.folder, self.job, settings)

    def at_exit(self) -> None:
        if os.getpid() != self.process:
            return
        if self.watcher:
            self.watcher.finish()
        if self.recorder and self.recorder.fields:
            self.recorder.mark_usage()
            self.recorder.write()
        if not self.job["describes"] or hasattr(sys, "last_value"):
            return
        # Of the many helpers that a program may start, one of each environment is enough.
        mark = os.path.join(self.folder, "other.seen" if other_environment() else "own.seen")
        if "torch" in sys.modules or not os.path.exists(mark):
            os.close(os.open(mark, os.O_CREAT))
            self.describe()


def watch(folder: str) -> None:
    with open(os.path.join(folder, "job.json"), encoding="utf-8") as file:
        job = json.load(file)
    # A view would discard it. Where Python keeps none, compiling is part of the job's time.
    if not sys.dont_write_bytecode:
        keep_bytecode(job["bytecode"])
    steer_imports()
    process = CommandProcess.current = CommandProcess(folder, job)
    if job["records_timers"]:
        process.watch_timers()
    # Importing torch ahead would pass over the variables that a script sets before it does.
    after_import("torch", process.on_torch)
    atexit.register(process.at_exit)
    if job["describes"] and not job["records_steps"]:
        threading.Thread(target=process.describe_when_asked, daemon=True).start()
