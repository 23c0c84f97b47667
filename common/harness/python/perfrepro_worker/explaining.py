"""The steps of explaining a workload, which driver/python_passes.cpp or timeline/passes.py take."""

import os
import sys
from typing import Any, Dict, Optional

from . import compile_log
from .files import write_whole
from .op_profiler import running_profiler


class Explaining:
    phases: Dict[str, float] = {}
    profiles: Any = None
    compiled: Optional[compile_log.CompileLog] = None

    def prepare_to_explain(self, folder: str) -> None:
        """Comes before the workload can start a process or compile anything."""
        from .code_places import OWN_FOLDER
        from .process_profiles import ProfiledProcess

        if Explaining.profiles is not None:
            return
        Explaining.compiled = compile_log.CompileLog()
        Explaining.profiles = ProfiledProcess(folder)
        startup, others = os.path.join(OWN_FOLDER, "startup"), os.environ.get("PYTHONPATH", "")
        if startup not in others:
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [startup, others]))

    def annotate_kernels(self) -> None:
        self.frames_before = compile_log.traced_frames()
        self.annotations = compile_log.annotated_cpu_kernels()
        self.annotations.__enter__()

    def restore_kernels(self) -> None:
        self.annotations.__exit__(None, None, None)

    def start_trace(self, on_gpu: bool) -> None:
        """With no torch, or one before 1.8.1, the trace stays empty."""
        has_profiler = hasattr(sys.modules.get("torch"), "profiler") and not self.is_recording()
        self.trace = running_profiler(on_gpu) if has_profiler else None

    def is_recording(self) -> bool:
        return bool(self.profiles and self.profiles.recording)

    def begin_marker(self, name: str) -> None:
        if self.trace:
            self.marker = sys.modules["torch"].autograd.profiler.record_function(name)
            self.marker.__enter__()

    def end_marker(self) -> None:
        if self.trace:
            self.marker.__exit__(None, None, None)

    def stop_trace(self, file: str) -> None:
        if not self.trace:
            return write_whole(file, "[]")
        self.trace.__exit__(None, None, None)
        self.trace.export_chrome_trace(file)
        del self.trace

    def start_functions(self) -> None:
        self.profiles.resume_with_children()

    def stop_functions(self) -> None:
        self.profiles.pause_with_children()
        self.profiles.stop("main")

    def describe_compiling(self) -> Any:
        if self.compiled is None or compile_log.traced_frames() == 0:
            return None
        frames = compile_log.traced_frames() - self.frames_before
        return dict(self.compiled.result(), frames_after_warm_up=frames)

    def compile_phases(self) -> Any:
        """Since it was last asked."""
        before, self.phases = self.phases, compile_log.phase_milliseconds()
        return [[name, ms - before.get(name, 0)] for name, ms in self.phases.items()]

    def start_index_patterns(self) -> None:
        from .index_patterns import IndexPatterns

        self.indices = IndexPatterns()
        self.indices.__enter__()

    def stop_index_patterns(self) -> Any:
        self.indices.__exit__(None, None, None)
        return list(self.indices.calls.values())
