"""Profiles some steps when it is asked to. These steps are never timed."""

import ctypes
import json
import os
import threading
import time
from typing import Any, Dict, Generator, Optional

import torch

from ..explaining import Explaining
from ..files import write_whole
from .recorder import Recorder, Span

# Each `yield` lets the program take one step.
Steps = Generator[None, None, None]

MOST_TRACED_STEPS = 15
SECONDS_TRACED = 0.4
SECONDS_PROFILED = 1


class Passes(Explaining):
    def __init__(self, recorder: Recorder, job: Dict[str, Any]) -> None:
        self.recorder = recorder
        self.job = job
        self.request = recorder.requests["pass"]
        self.thread = threading.get_ident()
        self.steps = 0
        self.running: Optional[Steps] = None

    def after_work(self, span: Span, _: Any) -> None:
        if [span[0], span[5]] != self.request["marker"] or threading.get_ident() != self.thread:
            return
        self.steps += 1
        if self.steps >= self.request["after"]:
            self.running = self.running or self.run()
            next(self.running, None)

    def finish(self) -> None:
        """A program may end in the middle of a pass, and what was seen by then still counts."""
        if self.running:
            self.running.close()

    def run(self) -> Steps:
        details: Dict[str, Any] = {}
        try:
            yield from getattr(self, self.request["kind"])(details)
        except Exception as error:
            details["failed"] = str(error)
        finally:
            write_whole(os.path.join(self.recorder.folder, "pass.json"), json.dumps(details))

    def is_next_usual(self) -> bool:
        return self.steps not in self.request["unusual"]

    def usual_step(self) -> Steps:
        while not self.is_next_usual():
            yield

    @staticmethod
    def synchronize() -> None:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()

    def several_steps(self, before: Any, after: Any) -> Steps:
        deadline = time.monotonic() + SECONDS_TRACED
        for count in range(MOST_TRACED_STEPS):
            if count >= self.request["fewest_traced"] and time.monotonic() > deadline:
                break
            yield from self.usual_step()
            self.synchronize()
            before()
            try:
                yield
                self.synchronize()
            finally:
                after()

    def device_time(self, details: Dict[str, Any]) -> Steps:
        take = ctypes.CDLL(self.job["driver"]).perfrepro_take_gpu_work
        take.restype = ctypes.c_char_p

        def work_since() -> Any:
            work = json.loads(take().decode())
            if "failed" in work:
                raise RuntimeError(work["failed"])
            return work

        steps = details["steps"] = []
        yield from self.several_steps(work_since, lambda: steps.append(work_since()))

    def index_patterns(self, details: Dict[str, Any]) -> Steps:
        yield from self.usual_step()
        self.start_index_patterns()
        try:
            yield
        finally:
            details.update(calls=0, indices=self.stop_index_patterns())

    def profile(self, details: Dict[str, Any]) -> Steps:
        details["calls"] = 0
        self.annotate_kernels()
        self.start_trace(torch.cuda.is_initialized())
        try:
            marker = self.request["call_marker"]
            yield from self.several_steps(lambda: self.begin_marker(marker), self.end_marker)
        finally:
            self.stop_trace(self.request["file"])
            self.restore_kernels()
        if self.profiles is None:
            return
        self.start_functions()
        try:
            yield from self.profile_functions(details)
        finally:
            self.stop_functions()
            details["compile"] = self.describe_compiling()

    def profile_functions(self, details: Dict[str, Any]) -> Steps:
        deadline = time.monotonic() + SECONDS_PROFILED
        while details["calls"] < self.request["most" if time.monotonic() < deadline else "fewest"]:
            if not self.is_next_usual():
                self.profiles.pause_with_children()
                yield from self.usual_step()
                self.profiles.resume_with_children()
            yield
            details["calls"] += 1
