"""The calls that public models make, recorded with random weights."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import timm
import torch
import torchvision
import transformers
from calls import BF16, DTYPE_NUMBERS, F16, F32, GPU, Call, Calls, Tensor
from torch.utils._python_dispatch import TorchDispatchMode

TORCHVISION = """resnet50 resnext50_32x4d mobilenet_v3_large efficientnet_b0 densenet121 alexnet
    shufflenet_v2_x1_0 convnext_tiny swin_t lraspp_mobilenet_v3_large r3d_18"""
TIMM = "vit_small_patch16_224 regnety_008 mobilevit_xs mixer_s16_224 resnetv2_50d_gn"
TRANSFORMERS = "bert gpt2 llama t5 whisper wav2vec2 encodec"
# The places of the arguments whose gradients training needs.
GRADIENTS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(("conv1d", "conv2d", "conv3d", "conv_transpose1d", "linear", "matmul"), (0, 1)),
    **dict.fromkeys(("batch_norm", "layer_norm", "group_norm", "max_pool2d"), (0,)),
    **dict.fromkeys(("gelu", "softmax"), (0,)),
    "scaled_dot_product_attention": (0, 1, 2),
}
LIBRARY_OPS = "conv batch_norm max_pool scaled_dot linear"
MEMORY_FORMATS = [torch.contiguous_format, torch.preserve_format, torch.channels_last]


def recorded(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        layout = "contiguous" if value.is_contiguous() else tuple(value.stride())
        return Tensor(str(value.dtype).removeprefix("torch."), tuple(value.shape), layout)
    if isinstance(value, list | tuple):
        return [recorded(item) for item in value]
    if isinstance(value, torch.dtype):
        return DTYPE_NUMBERS[str(value).removeprefix("torch.")]
    if isinstance(value, torch.memory_format):
        return MEMORY_FORMATS.index(value)
    return None if isinstance(value, torch.device | torch.layout) else value


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    """In inference mode it sees `conv2d` and `linear` whole, as every release has them."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        name = op.overloadpacket.__name__
        if not isinstance(result, torch.Tensor) or result.numel() < 64 or "empty" in name:
            return result
        storages = [x.untyped_storage().data_ptr() for x in args if isinstance(x, torch.Tensor)]
        if result.untyped_storage().data_ptr() in storages and not name.endswith("_"):
            return result
        parameters = op._schema.arguments
        rest = [(kwargs or {}).get(x.name, x.default_value) for x in parameters[len(args) :]]
        arguments = recorded([*args, *rest])
        # An old release may lack the last parameters.
        while (last := parameters[len(arguments) - 1]).has_default_value() and (
            arguments[-1] == last.default_value
        ):
            arguments.pop()
        self.calls.append(Call(name, *arguments))
        return result


def transformer(kind: str) -> Callable[[], object]:
    config = transformers.AutoConfig.for_model(kind)
    if kind == "llama":  # as in SmolLM2-135M
        widths = {"hidden_size": 576, "intermediate_size": 1536, "head_dim": 64}
        config.update({**widths, "num_attention_heads": 9, "num_key_value_heads": 3})
    if kind != "encodec":
        config.num_hidden_layers = 2
    model = transformers.AutoModel.from_config(config).eval()
    tokens = torch.ones(1, 128, dtype=torch.long)
    inputs: dict[str, dict[str, Any]] = {
        "t5": {"input_ids": tokens, "decoder_input_ids": tokens[:, :1]},
        "whisper": {"input_features": torch.randn(1, 80, 3000), "decoder_input_ids": tokens[:, :1]},
        "wav2vec2": {"input_values": torch.randn(1, 16000)},
        "encodec": {"input_values": torch.randn(1, 1, 24000)},
    }
    return lambda: model(**inputs.get(kind, {"input_ids": tokens}))


def vision(model: Any, name: str) -> Callable[[], object]:
    x = torch.randn(1, 3, 8, 56, 56) if name == "r3d_18" else torch.randn(1, 3, 224, 224)
    return lambda: model.eval()(x)


def each_model() -> Iterator[tuple[str, Callable[[], object]]]:
    for name in TORCHVISION.split():
        options = {"weights_backbone": None} if name.startswith("lraspp") else {}
        yield f"torchvision {name}", vision(torchvision.models.get_model(name, **options), name)
    for name in TIMM.split():
        yield f"timm {name}", vision(timm.create_model(name), name)
    for name in TRANSFORMERS.split():
        yield f"transformers {name}", transformer(name)


def spread(calls: list[Call], most: int) -> list[Call]:
    """From a model's first layers to its last."""
    step = max(1, (len(calls) - 1) / (most - 1))
    return [calls[round(index * step)] for index in range(min(most, len(calls)))]


def record_models() -> list[Call]:
    """A few calls of each op of each model. Each names every model that makes it."""
    known: dict[str, Call] = {}
    kept: list[Call] = []
    for name, run in each_model():
        with torch.inference_mode(), Recorder() as recorder:
            run()
        by_op: dict[str, list[Call]] = {}
        for made in recorder.calls:
            call = known.setdefault(json.dumps(made.as_json()), made)
            if name not in call.models:
                call.models.append(name)
                by_op.setdefault(call.op, []).append(call)
        for op, calls in by_op.items():
            kept += spread(calls, 12 if op.startswith("conv") else 4 if op in GRADIENTS else 2)
    return kept


def for_cpu(calls: list[Call]) -> Calls:
    for index, call in enumerate(calls):
        yield call
        if call.op in GRADIENTS and index % 2 == 0:
            yield call.backward(*GRADIENTS[call.op])


def in_a_batch(call: Call, dtype: str) -> Call:
    """Half precision goes with channels-last, as it does in practice."""
    batched = 3 if call.op.startswith("scaled_dot") else 1
    arguments = list(call.arguments)
    for place, tensor in enumerate(arguments):
        if isinstance(tensor, Tensor) and tensor.dtype == F32:
            is_image = dtype != F32 and len(tensor.shape) >= 4 and batched == 1
            shape = (tensor.shape[0] * GPU.batch, *tensor.shape[1:])
            arguments[place] = replace(
                tensor,
                dtype=F32 if call.op == "batch_norm" and place > 0 else dtype,
                shape=shape if place < batched else tensor.shape,
                layout="channels_last" if is_image else "contiguous",
            )
    made = Call(call.op, *arguments)
    made.models = call.models
    return made


def for_gpu(calls: list[Call]) -> Calls:
    """The ops that cuDNN and cuBLAS run."""
    for call in calls:
        if call.op in GRADIENTS and call.op.startswith(tuple(LIBRARY_OPS.split())):
            for dtype in (F32, F16 if call.op.startswith("conv") else BF16):
                batch = in_a_batch(call, dtype)
                yield from (batch, batch.backward(*GRADIENTS[call.op]))
