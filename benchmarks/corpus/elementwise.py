"""Ops that treat each element alike: arithmetic, activations, copies and fills."""

from itertools import permutations
from typing import Any

from calls import (
    BF16,
    BOOL,
    C64,
    DTYPE_NUMBERS,
    F16,
    F32,
    F64,
    I32,
    I64,
    POSITIVE,
    PROBABILITY,
    U8,
    Call,
    Calls,
    Sizes,
    Tensor,
    numbers,
)

COMMON_UNARY = "abs neg exp log sqrt rsqrt reciprocal sin cos tanh sigmoid erf relu gelu silu floor"
OTHER_UNARY = """acos acosh asin asinh atan atanh ceil cosh deg2rad digamma erfc erfinv exp2 expm1
    frac frexp i0 isfinite isinf isnan isneginf lgamma log10 log1p log2 logit nan_to_num round sgn
    sign signbit sinc sinh square tan trunc angle special_entr special_erfcx special_i0e special_i1
    special_ndtr special_ndtri special_log_ndtr special_bessel_j0 elu selu celu hardshrink
    hardsigmoid hardswish hardtanh leaky_relu log_sigmoid mish relu6 softplus softshrink"""
POSITIVE_INPUT = "log sqrt rsqrt reciprocal acosh digamma lgamma log10 log1p log2 special_entr"
UNIT_INPUT = "acos asin atanh erfinv logit special_ndtri"
NO_GRADIENT = "frexp isfinite isinf isnan isneginf signbit ceil floor round trunc special_bessel_j0"

COMMON_BINARY = "add sub mul div pow maximum eq lt remainder"
OTHER_BINARY = """atan2 copysign floor_divide fmax fmin fmod ge gt heaviside hypot igamma isclose
    ldexp le logaddexp logaddexp2 logical_and logical_or logical_xor minimum ne nextafter rsub xlogy
    special_xlog1py special_zeta float_power complex polar"""
INTEGER_BINARY = "bitwise_and bitwise_or bitwise_xor floor_divide fmod gcd lcm"
DRAWS = "uniform_ normal_ bernoulli_ exponential_ cauchy_ log_normal_ randn_like"


def domain_of(op: str) -> Any:
    if op in POSITIVE_INPUT.split():
        return POSITIVE
    return PROBABILITY if op in UNIT_INPUT.split() else None


def unary(sizes: Sizes) -> Calls:
    for op in COMMON_UNARY.split() + OTHER_UNARY.split():
        values = domain_of(op)
        yield Call(op, Tensor(F32, sizes.usual, values=values))
        for dtype in sizes.other_floats[:2]:
            yield Call(op, Tensor(dtype, sizes.usual, values=values))
        if op not in NO_GRADIENT.split():
            yield Call(op, Tensor(F32, sizes.usual, values=values)).backward()
    for op in COMMON_UNARY.split():
        values = domain_of(op)
        yield from (Call(op, Tensor(F32, shape, values=values)) for shape in sizes.all)
        yield Call(op, Tensor(F16, sizes.usual, values=values))
        for layout in ("transposed", "sliced"):
            yield Call(op, Tensor(F32, sizes.usual, layout, values))
    for op in ("abs", "exp", "log", "sqrt", "sin", "sgn", "angle", "reciprocal"):
        yield Call(op, Tensor(C64, sizes.usual))
    for dtype in (I64, I32, U8):
        for op in ("abs", "neg", "sign", "bitwise_not", "logical_not", "square", "sqrt"):
            yield Call(op, numbers(dtype, sizes.usual))
    for op in ("relu_", "sigmoid_", "tanh_", "exp_", "neg_", "silu_", "zero_", "glu"):
        yield from (Call(op, Tensor(F32, shape)) for shape in sizes.all)
    for dtype in (F32, *sizes.other_floats):
        yield Call("gelu", Tensor(dtype, sizes.usual), "tanh")
        yield Call("gelu", Tensor(dtype, sizes.usual), "tanh").backward()


def binary(sizes: Sizes) -> Calls:
    def operand(dtype: str, shape: Any = sizes.usual, layout: str = "contiguous") -> Tensor:
        return numbers(dtype, shape, layout, POSITIVE)

    rows, columns = sizes.usual
    for op in COMMON_BINARY.split():
        yield from (Call(op, operand(F32, shape), operand(F32, shape)) for shape in sizes.all)
        for dtype in (*sizes.other_floats, I64, I32, U8):
            yield Call(op, operand(dtype), operand(dtype))
        for shape in ((columns,), (rows, 1), ()):
            yield Call(op, operand(F32), operand(F32, shape))
        yield Call(op, operand(F32, (rows * columns // 4, 4)), operand(F32, (4,)))
        for layout in ("transposed", "sliced", "broadcast"):
            yield Call(op, operand(F32), operand(F32, layout=layout))
        for dtype in (F64, I64, U8, BF16):
            yield Call(op, operand(F32), operand(dtype))
        if op != "maximum":
            yield from (Call(op, operand(dtype), 3) for dtype in (F32, BF16, I64))
        if op not in ("eq", "lt"):
            yield Call(op, operand(F32), operand(F32)).backward(0, 1)
            yield Call(op, operand(F32), operand(F32, (columns,))).backward(0, 1)
    for op in OTHER_BINARY.split():
        yield from (Call(op, operand(dtype), operand(dtype)) for dtype in (F32, F64))
    for op in INTEGER_BINARY.split():
        yield from (Call(op, operand(dtype), operand(dtype)) for dtype in (I64, I32, U8))
    for op in ("logical_and", "bitwise_and", "bitwise_or", "eq", "mul"):
        yield Call(op, Tensor(BOOL, sizes.large), Tensor(BOOL, sizes.large))
    for op in ("add", "mul", "div"):
        yield Call(op, Tensor(C64, sizes.usual), Tensor(C64, sizes.usual))
        yield from (Call(op + "_", operand(F32, size), operand(F32, size)) for size in sizes.all)
    for dtype in (F32, I64):
        yield from (Call("div", operand(dtype), operand(dtype), x) for x in ("floor", "trunc"))
    for dtype in (F32, *sizes.other_floats):
        yield from (Call("pow", operand(dtype), power) for power in (2, 0.5, -1, 2.5))
        yield Call("pow", 2.0, operand(dtype))
    yield from (Call(op, operand(I64), 3) for op in ("__lshift__", "__rshift__"))


def ternary(sizes: Sizes) -> Calls:
    kinds = [(F32, shape) for shape in sizes.all]
    for dtype, shape in kinds + [(dtype, sizes.usual) for dtype in sizes.other_floats]:
        x, mask = Tensor(dtype, shape), Tensor(BOOL, shape)
        calls = [
            Call("clamp", x, -0.5, 0.5),
            Call("clamp", x, x, x),
            Call("clamp_min", x, 0.0),
            Call("threshold", x, 0.1, 0.0),
            Call("masked_fill", x, mask, 0.0),
            Call("masked_fill", x, Tensor(BOOL, shape[1:]), 0.0),
            Call("lerp", x, x, 0.1),
            Call("lerp", x, x, x),
            Call("addcmul", x, x, x),
            Call("addcdiv", x, x, x),
            Call("prelu", x, Tensor(dtype, shape[1:])),
            Call("dropout", x, 0.1, True),
        ]
        yield from calls
        yield Call("where", mask, x, x)
        yield Call("where", Tensor(BOOL, shape[1:]), x, Tensor(dtype, ()))
        if (dtype, shape) == (F32, sizes.usual):
            yield from (call.backward() for call in calls)
            yield Call("where", mask, x, x).backward(1, 2)


def copies(sizes: Sizes) -> Calls:
    dtypes = (F32, F64, F16, BF16, I64, I32, U8, BOOL)
    for target, source in permutations(dtypes, 2):
        values = numbers(source, sizes.usual, values=POSITIVE)
        yield Call("copy_", Tensor(target, sizes.usual), values)
    for other in dtypes[1:]:
        yield Call("to", numbers(other, sizes.large), DTYPE_NUMBERS[F32])
        yield Call("to", Tensor(F32, sizes.large, values=POSITIVE), DTYPE_NUMBERS[other])
    for dtype in (F32, F64, BF16, I64, U8):
        for shape in sizes.all:
            yield Call("clone", numbers(dtype, shape))
            yield Call("contiguous", numbers(dtype, shape, "transposed"))
            yield Call("fill_", Tensor(dtype, shape), 1)
        for layout in ("sliced", "broadcast"):
            yield Call("contiguous", numbers(dtype, sizes.usual, layout))
        for image in ((sizes.batch, 3, 224, 224), (sizes.batch, 64, 56, 56)):
            yield Call("contiguous", numbers(dtype, image, "channels_last"))
            yield Call("copy_", Tensor(dtype, image, "channels_last"), numbers(dtype, image))


def factory(op: str, *arguments: object, dtype: str = F32) -> Call:
    """The layout and the device follow the dtype. A device that is given as null is the sweep's."""
    return Call(op, *arguments, DTYPE_NUMBERS[dtype], None, None)


def factories(sizes: Sizes) -> Calls:
    for shape in sizes.all:
        count = shape[0] * shape[1]
        yield from (factory(op, list(shape)) for op in ("zeros", "ones", "rand", "randn"))
        yield factory("full", list(shape), 2.5)
        yield factory("randint", 0, 1000, list(shape), dtype=I64)
        yield factory("arange", count, dtype=I64)
        yield factory("arange", 0.0, float(count), 1.0)
        yield factory("linspace", 0, 1, count)
        yield factory("logspace", 0, 1, count, 10.0)
        yield factory("eye", shape[0])
        yield factory("randperm", count // 4, dtype=I64)
        yield factory("hann_window", count)
        yield factory("tril_indices", shape[0] // 2, shape[1] // 2, 0, dtype=I64)
        yield from (Call(op, Tensor(F32, shape)) for op in ("zeros_like", "ones_like"))
    for dtype in (F32, *sizes.other_floats):
        x = Tensor(dtype, sizes.usual)
        yield from (Call(op, x) for op in DRAWS.split())
        yield Call("geometric_", x, 0.3)
        yield Call("random_", x, 0, 100)
        chances = Tensor(dtype, sizes.usual, values=PROBABILITY)
        yield from (Call(op, chances) for op in ("bernoulli", "poisson", "_standard_gamma"))
        for count, replaces in ((1, False), (16, False), (16, True)):
            yield Call("multinomial", chances, count, replaces)


def optimizers(sizes: Sizes) -> Calls:
    for dtype in (F32, BF16):
        for shape in ((64,), (sizes.usual[0] // 2, sizes.usual[1] // 2)):
            many = [Tensor(dtype, shape, values=POSITIVE)] * 8
            yield Call("_foreach_add_", many, many)
            yield Call("_foreach_mul_", many, 0.9)
            yield Call("_foreach_lerp_", many, many, 0.1)
            yield Call("_foreach_addcmul_", many, many, many, 0.1)
            yield Call("_foreach_addcdiv_", many, many, many, 0.1)
            yield from (Call(op, many) for op in ("_foreach_sqrt", "_foreach_norm"))


def calls_for(sizes: Sizes) -> Calls:
    for part in (unary, binary, ternary, copies, factories, optimizers):
        yield from part(sizes)
