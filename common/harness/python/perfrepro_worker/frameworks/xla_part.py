"""PyTorch/XLA only records ops until it is told to run them, and then does not wait."""

import os
from typing import Any, Dict

import torch_xla
from torch_xla.core import xla_model
from torch_xla.debug import metrics

from .base import Framework, Placement


def graphs_run() -> int:
    return int((metrics.metric_data("ExecuteTime") or [0])[0])


class TorchXla(Framework):
    name = "PyTorch/XLA"
    graphs_at_start = 0

    def place(self, placement: Placement) -> None:
        if placement.threads:
            os.environ["NPROC"] = str(placement.threads)  # XLA sizes its thread pools by it
        os.environ.setdefault("PJRT_DEVICE", "CPU")

    def is_in_use(self) -> bool:
        return bool(torch_xla._XLAC._xla_runtime_is_initialized())

    def wait(self, output: Any) -> None:
        getattr(torch_xla, "sync", xla_model.mark_step)()
        xla_model.wait_device_ops()

    def begin_case(self) -> None:
        self.graphs_at_start = graphs_run()

    def remark(self) -> str:
        if graphs_run() > self.graphs_at_start:
            return ""
        return "PyTorch/XLA ran nothing: it computes only tensors that a call returns or keeps"

    def facts(self) -> Dict[str, str]:
        return {"torch_xla": torch_xla.__version__, "xla_device": os.environ.get("PJRT_DEVICE", "")}
