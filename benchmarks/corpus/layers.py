"""The layers of neural networks, under the names by which users call them."""

from calls import (
    BF16,
    BOOL,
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
    below,
    both_ways,
    numbers,
)

LAYOUTS = ("contiguous", "channels_last")
# By dimensions: channels in and out, the input's width, the kernel's, the stride and the groups.
# Each has plain, pointwise, strided, depthwise and grouped layers, and a model's first layer.
CONVOLUTIONS = {
    1: [(64, 64, 512, 3, 1, 1), (128, 256, 256, 1, 1, 1), (64, 128, 1024, 16, 8, 1)]
    + [(128, 128, 256, 31, 1, 128), (64, 64, 512, 5, 1, 4), (1, 128, 8000, 10, 5, 1)]
    + [(1, 514, 8000, 512, 128, 1), (4, 4, 32, 3, 1, 1)],
    2: [(32, 32, 28, 3, 1, 1), (128, 64, 14, 1, 1, 1), (32, 64, 28, 4, 2, 1)]
    + [(64, 64, 28, 3, 1, 64), (32, 32, 28, 7, 1, 32), (64, 64, 14, 3, 1, 8)]
    + [(3, 32, 64, 7, 2, 1), (1, 1, 128, 5, 1, 1), (3, 96, 64, 16, 16, 1), (4, 4, 8, 3, 1, 1)],
    3: [(16, 16, 12, 3, 1, 1), (32, 32, 8, 1, 1, 1), (16, 32, 12, 2, 2, 1)]
    + [(16, 16, 10, 3, 1, 16), (3, 16, 16, 5, 2, 1)],
}


def convolutions(sizes: Sizes) -> Calls:
    kinds = [(F32, LAYOUTS[1])] + [(dtype, LAYOUTS[0]) for dtype in (F32, *sizes.other_floats[:2])]
    for rank, layers in CONVOLUTIONS.items():
        for inner, outer, width, kernel, stride, groups in layers:
            padding = kernel // 2 if kernel % 2 else 0
            reduced = (width + 2 * padding - kernel) // stride + 1
            steps, pads, ones = [stride] * rank, [padding] * rank, [1] * rank
            for dtype, layout in kinds[1 if rank == 1 else 0 :]:
                weight = Tensor(dtype, (outer, inner // groups, *[kernel] * rank), layout)
                x = Tensor(dtype, (sizes.batch, inner, *[width] * rank), layout)
                y = Tensor(dtype, (sizes.batch, outer, *[reduced] * rank), layout)
                bias = Tensor(dtype, (outer,))
                plain = Call(f"conv{rank}d", x, weight, bias, steps, pads, ones, groups)
                yield from (plain, plain.backward(0), plain.backward(1))
                # The same layer the other way, as a decoder has it.
                name = f"conv_transpose{rank}d"
                transposed = Call(name, y, weight, None, steps, pads, [0] * rank, groups)
                yield transposed
                if dtype == F32:
                    yield transposed.backward(0, 1)
                if dtype == F32 and kernel == 3:
                    dilated = Call(plain.op, x, weight, bias, steps, pads, [2] * rank, groups)
                    yield from both_ways(dilated, 0, 1)


def images(sizes: Sizes, rank: int) -> list[Tensor]:
    shape = (sizes.batch, *{1: (64, 1024), 2: (32, 56, 56), 3: (16, 16, 16, 16)}[rank])
    found = [Tensor(F32, shape), Tensor(BF16, shape)]
    if rank > 1:
        found.append(Tensor(F32, shape, "channels_last"))
    if rank == 2:
        found += [Tensor(F64, shape), Tensor(BF16, shape, "channels_last")]
        found += [Tensor(F32, (sizes.batch // 2, 3, 224, 224), layout) for layout in LAYOUTS]
        found.append(Tensor(F32, (sizes.batch, 512, 7, 7)))
    return found


def resampling(rank: int, x: Tensor) -> list[Call]:
    doubled = [2 * size for size in x.shape[2:]]
    linear = ("linear", "bilinear", "trilinear")[rank - 1]
    calls = [Call(f"upsample_nearest{rank}d", x, doubled)]
    calls += [Call(f"upsample_{linear}{rank}d", x, size, False) for size in (doubled, [9] * rank)]
    for kind in ("max", "avg"):
        calls.append(Call(f"{kind}_pool{rank}d", x, [2] * rank))
        calls.append(Call(f"{kind}_pool{rank}d", x, [3] * rank, [2] * rank, [1] * rank))
        calls += [Call(f"adaptive_{kind}_pool{rank}d", x, [size] * rank) for size in (1, 5)]
    calls += [Call(f"{way}_pad{rank}d", x, [2] * 2 * rank) for way in ("reflection", "replication")]
    if rank == 2:
        calls.append(Call("upsample_bicubic2d", x, [40, 40], False))
        calls.append(Call("_upsample_bilinear2d_aa", x, [40, 40], False))
        calls.append(Call("im2col", x, [3, 3], [1, 1], [1, 1], [2, 2]))
    if rank > 1:
        grid = Tensor(x.dtype, (x.shape[0], *x.shape[2:], rank), values={"uniform": [-1, 1]})
        calls.append(Call("grid_sampler", x, grid, 0, 0, False))
    return calls


def norms(x: Tensor) -> list[Call]:
    scale = Tensor(x.dtype, x.shape[1:2])
    mean, variance = scale, Tensor(x.dtype, x.shape[1:2], values=POSITIVE)
    calls = [
        Call("batch_norm", x, scale, scale, mean, variance, training, 0.1, 1e-5, True)
        for training in (True, False)
    ]
    if len(x.shape) > 2:
        calls.append(Call("instance_norm", x, scale, scale, None, None, True, 0.1, 1e-5, True))
    if x.shape[1] % 8 == 0:
        calls.append(Call("group_norm", x, 8, scale, scale))
    return calls


def spatial(sizes: Sizes) -> Calls:
    for rank in (1, 2, 3):
        for x in images(sizes, rank):
            calls = resampling(rank, x) + norms(x)
            if rank == 2 and x.shape[1] == 32:
                calls += [Call(op, x, 2) for op in ("pixel_shuffle", "pixel_unshuffle")]
                calls.append(Call("feature_dropout", x, 0.1, True))
            yield from calls
            if x.dtype == F32 and x.shape[1] != 3:
                yield from (call.backward() for call in calls)
    for layout in LAYOUTS:
        photo = numbers(U8, (1, 3, 480, 640), layout)
        yield Call("upsample_nearest2d", photo, [224, 224])
        for op in ("upsample_bilinear2d", "_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa"):
            yield Call(op, photo, [224, 224], False)
    batch = sizes.batch
    yield Call("channel_shuffle", Tensor(F32, (batch, 32, 56, 56)), 4)
    yield Call("col2im", Tensor(F32, (batch, 144, 784)), [28, 28], [3, 3], [1, 1], [1, 1], [1, 1])
    yield Call("affine_grid_generator", Tensor(F32, (batch, 2, 3)), [batch, 3, 128, 128], False)


def rows(sizes: Sizes) -> Calls:
    shapes = [*sizes.all, (sizes.usual[0] * 16, 16)]
    inputs = [Tensor(F32, shape) for shape in shapes]
    for x in inputs + [Tensor(dtype, sizes.usual) for dtype in sizes.other_floats]:
        scale = Tensor(x.dtype, x.shape[1:])
        yield from both_ways(Call("layer_norm", x, [x.shape[1]], scale, scale), 0, 2, 3)
        yield from both_ways(Call("rms_norm", x, [x.shape[1]], scale), 0, 2)
        yield from both_ways(Call("_weight_norm", x, Tensor(x.dtype, (x.shape[0], 1)), 0), 0, 1)
        for call in norms(x):
            yield from both_ways(call)


def losses(sizes: Sizes) -> Calls:
    inputs = [Tensor(F32, shape) for shape in sizes.all[:2]]
    for x in inputs + [Tensor(dtype, sizes.usual) for dtype in sizes.other_floats[:2]]:
        chances = Tensor(x.dtype, x.shape, values=PROBABILITY)
        labels = Tensor(I64, x.shape[:1])
        calls = [Call(f"{name}_loss", x, x) for name in ("mse", "l1", "smooth_l1", "huber")]
        calls += [Call(op, x, labels) for op in ("nll_loss", "cross_entropy_loss")]
        calls += [Call(op, x, chances) for op in ("kl_div", "binary_cross_entropy_with_logits")]
        calls += [Call(op, x, x) for op in ("cosine_similarity", "pairwise_distance")]
        calls += [Call("binary_cross_entropy", chances, chances), Call("soft_margin_loss", x, x)]
        calls += [Call("triplet_margin_loss", x, x, x), Call("margin_ranking_loss", x, x, x)]
        calls += [Call("multi_margin_loss", x, labels), Call("hinge_embedding_loss", x, x)]
        yield from calls
        if x.dtype == F32:
            yield from (call.backward() for call in calls)
    batch = sizes.batch
    scores, pixels = Tensor(F32, (batch, 21, 64, 64)), Tensor(I64, (batch, 64, 64))
    for op in ("nll_loss2d", "cross_entropy_loss"):
        yield from both_ways(Call(op, scores, pixels))
    words = Tensor(F32, (16 * batch, 32000))
    yield from both_ways(Call("cross_entropy_loss", words, Tensor(I64, (16 * batch,))))
    frames, letters = Tensor(F32, (100, 8, 30)), Tensor(I32, (8, 20))
    yield from both_ways(Call("ctc_loss", frames, letters, [100] * 8, [20] * 8))


def attention(sizes: Sizes) -> Calls:
    op, batch = "scaled_dot_product_attention", sizes.batch
    shapes = [(batch, 4, 16, 32), (batch, 8, 128, 64), (batch // 2, 2, 512, 64), (batch, 128, 64)]
    for dtype in (F32, *sizes.other_floats):
        for shape in [*shapes, (batch, 2, 4, 64, 32)]:
            x = Tensor(dtype, shape)
            yield from both_ways(Call(op, x, x, x), 0, 1, 2)
            yield Call(op, x, x, x, None, 0.0, True)
            yield Call(op, x, x, x, Tensor(BOOL, (shape[-2],) * 2))
        cache = Tensor(dtype, (batch, 8, 512, 64))
        yield Call(op, Tensor(dtype, (batch, 8, 1, 64)), cache, cache)


def recurrent(sizes: Sizes) -> Calls:
    for dtype in (F32, *sizes.other_floats[:2]):
        for steps, batch, width in ((32, 1, 32), (16, 4 * sizes.batch, 128)):
            for op, gates in (("lstm", 4), ("gru", 3), ("rnn_tanh", 1)):
                weight, bias = (
                    Tensor(dtype, (gates * width, width)),
                    Tensor(dtype, (gates * width,)),
                )
                parameters = [weight, weight, bias, bias]
                state, row = Tensor(dtype, (1, batch, width)), Tensor(dtype, (batch, width))
                start = [state, state] if op == "lstm" else state
                x = Tensor(dtype, (steps, batch, width))
                for trains in (False, True):
                    call = Call(op, x, start, parameters, True, 1, 0.0, trains, False, False)
                    yield call.backward(0, 2) if trains else call
                yield Call(op + "_cell", row, [row, row] if op == "lstm" else row, *parameters)


def quantizing(sizes: Sizes) -> Calls:
    x = Tensor(F32, sizes.usual)
    yield from both_ways(Call("fake_quantize_per_tensor_affine", x, 0.1, 0, -128, 127))
    for columns in (256, 1024):
        left = Tensor("int8", (32 * sizes.batch, 256), values=below(8))
        yield Call("_int_mm", left, Tensor("int8", (256, columns), "transposed", below(8)))


def calls_for(sizes: Sizes) -> Calls:
    for part in (convolutions, spatial, rows, losses, attention, recurrent, quantizing):
        yield from part(sizes)
