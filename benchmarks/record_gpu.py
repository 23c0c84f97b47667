"""Takes from a real GPU what the stand-ins in tests/fakes/nvidia/ answer with.

usage: record_gpu.py FOLDER
It writes answers.txt, with what the CUDA driver and NVML say of the card, and conv2d.txt, with
CUPTI's raw records of one call that copies, fills and convolves.
"""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from ctypes import POINTER, byref, c_int, c_size_t, c_uint, c_ulonglong, c_void_p
from pathlib import Path
from typing import Any

import torch

COPY, FILL, DRIVER_CALL, RUNTIME_CALL, KERNEL = 1, 2, 4, 5, 10
KERNEL_NAME = slice(104, 112)
ATTRIBUTES = {"compute_mode": 20, "capability_major": 75, "capability_minor": 76}


def loaded_cupti() -> ctypes.CDLL:
    mapped = Path("/proc/self/maps").read_text().split()
    return ctypes.CDLL(next(word for word in mapped if "libcupti." in word))


def number_from(function: Any, kind: Any, before: tuple[Any, ...] = (), *after: Any) -> int:
    value = kind()
    function(*before, byref(value), *after)
    return int(value.value)


def text_from(function: Any, *after: Any) -> str:
    text = ctypes.create_string_buffer(96)
    function(text, len(text), *after)
    return text.value.decode()


def answers() -> dict[str, object]:
    cuda, nvml = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("libnvidia-ml.so.1")
    bus_id = text_from(cuda.cuDeviceGetPCIBusId, 0)
    card = c_void_p()
    nvml.nvmlInit_v2()
    nvml.nvmlDeviceGetHandleByPciBusId_v2(bus_id.encode(), byref(card))
    found: dict[str, object] = {
        "name": text_from(cuda.cuDeviceGetName, 0),
        "bus_id": bus_id,
        "driver_cuda": number_from(cuda.cuDriverGetVersion, c_int),
        "total_bytes": number_from(cuda.cuDeviceTotalMem_v2, c_size_t, (), 0),
        "free_bytes": number_from(cuda.cuMemGetInfo_v2, c_size_t, (), byref(c_size_t())),
        "cupti_version": number_from(loaded_cupti().cuptiGetVersion, c_uint),
        "driver_version": text_from(nvml.nvmlSystemGetDriverVersion),
        "clock_reasons": number_from(
            nvml.nvmlDeviceGetCurrentClocksEventReasons, c_ulonglong, (card,)
        ),
        "processes": number_from(
            nvml.nvmlDeviceGetComputeRunningProcesses_v3, c_uint, (card,), None
        ),
    }
    for name, which in ATTRIBUTES.items():
        found[name] = number_from(cuda.cuDeviceGetAttribute, c_int, (), which, 0)
    return found


def line_of(record: bytearray) -> str:
    """The bytes in hexadecimal, then the name of a kernel or of an API function."""
    kind, function = (int.from_bytes(record[at : at + 4], "little") for at in (0, 4))
    name = ctypes.c_char_p(b"")
    if kind == KERNEL:
        name = ctypes.c_char_p(int.from_bytes(record[KERNEL_NAME], "little"))
        record[KERNEL_NAME] = bytes(8)
    elif kind in (DRIVER_CALL, RUNTIME_CALL):
        loaded_cupti().cuptiGetCallbackName(1 if kind == DRIVER_CALL else 2, function, byref(name))
    return f"{record.hex()} {(name.value or b'').decode()}".strip()


def records_of(call: Callable[[], object]) -> list[str]:
    cupti = loaded_cupti()
    buffers: list[Any] = []
    lines: list[str] = []

    def lend(address: Any, size: Any, most_records: Any) -> None:
        buffers.append(ctypes.create_string_buffer(1 << 20))
        address[0], size[0], most_records[0] = ctypes.addressof(buffers[-1]), 1 << 20, 0

    def read(_context: int, _stream: int, address: int, _size: int, filled: int) -> None:
        record, starts = c_void_p(), []
        arguments = (c_void_p(address), c_size_t(filled), byref(record))
        while cupti.cuptiActivityGetNextRecord(*arguments) == 0:
            starts.append(record.value or 0)
        for start, end in zip(starts, [*starts[1:], address + filled], strict=False):
            lines.append(line_of(bytearray(ctypes.string_at(start, end - start))))

    callbacks = (
        ctypes.CFUNCTYPE(None, POINTER(c_void_p), POINTER(c_size_t), POINTER(c_size_t))(lend),
        ctypes.CFUNCTYPE(None, c_void_p, c_uint, c_void_p, c_size_t, c_size_t)(read),
    )
    cupti.cuptiActivityRegisterCallbacks(*callbacks)
    kinds = (COPY, FILL, RUNTIME_CALL, KERNEL)
    for kind in kinds:
        cupti.cuptiActivityEnable(kind)
    for _ in range(3):  # The first traced calls pay for CUPTI's start.
        lines.clear()
        call()
        torch.cuda.synchronize()
        cupti.cuptiActivityFlushAll(1)
    for kind in kinds:
        cupti.cuptiActivityDisable(kind)
    cupti.cuptiActivityFlushAll(1)
    return lines


def main(folder: Path) -> None:
    on_host = torch.randn(10, 64, 32, 32).pin_memory()
    images, weight = on_host.cuda(), torch.randn(64, 64, 5, 5, device="cuda")
    scratch = torch.empty(1 << 20, dtype=torch.uint8, device="cuda")
    fill = ctypes.CDLL("libcuda.so.1").cuMemsetD8_v2

    def call() -> object:
        images.copy_(on_host, non_blocking=True)
        fill(c_void_p(scratch.data_ptr()), 0, c_size_t(scratch.numel()))
        return torch.conv2d(images, weight)

    call()
    card = answers()
    heading = f"# Taken by benchmarks/record_gpu.py: {card['name']}, torch {torch.__version__}."
    files = {
        "answers.txt": [f"{key} {value}" for key, value in card.items()],
        "conv2d.txt": records_of(call),
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join([heading, *lines, ""]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
