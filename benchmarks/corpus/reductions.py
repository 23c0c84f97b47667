"""Ops that combine or order many elements: reductions, scans, sorting and counting."""

from typing import Any

from calls import (
    BF16,
    BOOL,
    F32,
    F64,
    FEW,
    I32,
    I64,
    POSITIVE,
    U8,
    Call,
    Calls,
    Sizes,
    Tensor,
    below,
    both_ways,
    numbers,
)

OVER_LISTED_AXES = "sum mean amax amin var std var_mean logsumexp nansum nanmean count_nonzero"
OVER_ONE_AXIS = """max min argmax argmin prod cumsum cumprod cummax cummin logcumsumexp softmax
    log_softmax"""
COMMON = "sum mean amax var max argmax cumsum softmax log_softmax"
FOR_INTEGERS = "sum amax max min argmax cumsum prod count_nonzero"
NO_GRADIENT = "argmax argmin count_nonzero"
WHOLE = "sum mean max min argmax var std norm aminmax median count_nonzero nonzero"


def along(op: str, tensor: Tensor, axis: int) -> Call:
    if op == "prod":  # without keepdim, the axis would be taken for a dtype
        return Call(op, tensor, axis, False)
    return Call(op, tensor, [axis] if op in OVER_LISTED_AXES.split() else axis)


def reductions(sizes: Sizes) -> Calls:
    count = sizes.length
    for op in OVER_LISTED_AXES.split() + OVER_ONE_AXIS.split():
        values = {"uniform": [0.99, 1.01]} if "prod" in op else None
        dtypes = [F32, *sizes.other_floats] if op in COMMON.split() else [F32, BF16]
        for axis in (0, 1):
            for dtype in dtypes:
                yield along(op, Tensor(dtype, sizes.usual, values=values), axis)
            if op not in NO_GRADIENT.split():
                yield along(op, Tensor(F32, sizes.usual, values=values), axis).backward()
            if op in FOR_INTEGERS.split():
                yield from (along(op, numbers(x, sizes.usual), axis) for x in (I64, U8))
            if op in COMMON.split():
                for shape in (*sizes.all, (count // 4, 4), (4, count // 4)):
                    yield along(op, Tensor(F32, shape), axis)
                yield along(op, Tensor(F32, sizes.usual, "transposed"), axis)
    for layout in ("contiguous", "channels_last"):
        image = Tensor(F32, (sizes.batch, 32, 56, 56), layout)
        for op in ("sum", "mean", "var", "amax"):
            yield from (Call(op, image, axes) for axes in ([1], [2, 3], [0, 2, 3]))
        yield from (Call(op, image, 1) for op in ("softmax", "log_softmax", "argmax", "max"))


def whole_reductions(sizes: Sizes) -> Calls:
    for op in WHOLE.split():
        yield from (Call(op, Tensor(F32, shape)) for shape in sizes.all)
        yield from (Call(op, Tensor(dtype, sizes.usual)) for dtype in sizes.other_floats)
        yield Call(op, Tensor(F32, sizes.usual, "sliced"))
    for op in ("sum", "max", "min", "argmax", "nonzero"):
        yield from (Call(op, numbers(dtype, sizes.usual)) for dtype in (I64, I32, U8))
    for shape in sizes.all:
        mask = Tensor(BOOL, shape)
        yield from (Call(op, mask) for op in ("all", "any", "sum", "nonzero", "count_nonzero"))
        yield from (Call(op, mask, axis) for op in ("all", "any", "cumsum") for axis in (0, 1))
    x = Tensor(F32, sizes.usual)
    for order in (1, 2, 3, float("inf")):
        for axis in (0, 1):
            yield from both_ways(Call("norm", x, order, [axis]))
            yield Call("linalg_vector_norm", x, order, [axis])
    for op in ("trace", "diff", "trapz", "cov", "corrcoef", "linalg_norm", "gradient"):
        yield Call(op, x)
    yield Call("renorm", x, 2, 0, 1.0)
    yield Call("dist", x, x)


def ordering(sizes: Sizes) -> Calls:
    count = sizes.length
    kinds: list[tuple[str, Any]] = [(F32, None), (F32, FEW), (F32, {"sorted": count})]
    kinds += [(I64, below(1 << 30)), (I64, FEW), (I64, {"sorted": count}), (I32, below(1000))]
    for dtype, values in [*kinds, (F64, None), (BF16, None), (U8, below(256))]:
        for shape in ((64,), (count,), sizes.usual):
            x = Tensor(dtype, shape, values=values)
            yield from (Call(op, x) for op in ("sort", "_unique2"))
            yield Call("topk", x, 5)
            if shape != (64,):
                yield from (Call(op, x) for op in ("argsort", "mode", "unique_consecutive"))
                yield Call("sort", x, -1, True)
                yield Call("topk", x, shape[-1] // 4)
                yield Call("kthvalue", x, shape[-1] // 3)
                yield Call("median", x, -1)
                yield Call("_unique2", x, True, True, True)
    for dtype, values in kinds:
        line = Tensor(dtype, (count,), values=values)
        for edges in (16, count // 4):
            bounds = Tensor(dtype, (edges,), values={"sorted": count})
            yield Call("searchsorted", bounds, line)
            yield Call("bucketize", line, bounds)
            yield Call("isin", line, Tensor(dtype, (edges,), values=values))
    x = Tensor(F32, sizes.usual)
    yield from both_ways(Call("sort", x, 0))
    yield from both_ways(Call("topk", x, 5, 0))
    yield from (Call(op, x, 0.3, axis) for op in ("quantile", "nanquantile") for axis in (0, 1))
    yield from (Call(op, x) for op in ("histc", "histogram", "nanmedian", "msort"))
    yield Call("unique_dim", Tensor(I64, (2048, 2), values=below(64)), 0)
    for bound in (8, count):
        labels = Tensor(I64, (count,), values=below(bound))
        yield Call("bincount", labels)
        yield Call("bincount", labels, Tensor(F32, (count,), values=POSITIVE))


def calls_for(sizes: Sizes) -> Calls:
    for part in (reductions, whole_reductions, ordering):
        yield from part(sizes)
