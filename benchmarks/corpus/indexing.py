"""Ops that move elements about: by indices, by masks, or by a fixed pattern."""

from calls import (
    BF16,
    BOOL,
    F32,
    F64,
    I64,
    U8,
    Call,
    Calls,
    Sizes,
    Tensor,
    Values,
    below,
    both_ways,
    numbers,
)


def patterns(bound: int) -> list[Values]:
    """Indices that are random, repeated and sorted."""
    return [below(bound), below(2), {"sorted": bound - 1}]


def by_indices(dtype: str, shape: tuple[int, int], axis: int, values: Values) -> list[Call]:
    x = numbers(dtype, shape)
    line = Tensor(I64, (shape[axis],), values=values)
    grid = Tensor(I64, shape, values=values)
    # As graph networks give them: one index for a whole row or column.
    spread = Tensor(I64, shape, (1 - axis, axis), values)
    subscripts = [None] * axis + [line]
    return [
        Call("index_select", x, axis, line),
        Call("index", x, subscripts),
        Call("index_put", x, subscripts, x),
        Call("index_put", x, subscripts, x, True),
        Call("index_add", x, axis, line, x),
        Call("gather", x, axis, grid),
        Call("gather", x, axis, spread),
        Call("scatter", x, axis, grid, x),
        Call("scatter_add", x, axis, grid, x),
        Call("scatter_add", x, axis, spread, x),
        Call("scatter_reduce", x, axis, grid, x, "amax"),
        Call("index_copy", x, axis, line, x),
        Call("index_fill", x, axis, line, 1),
    ]


def indices(sizes: Sizes) -> Calls:
    usual = (sizes.usual[0], sizes.usual[1])
    count = sizes.length
    for axis in (0, 1):
        for values in patterns(usual[axis]):
            calls = by_indices(F32, usual, axis, values)
            yield from calls
            yield from (call.backward() for call in calls[:2] + calls[5:6])
        for dtype in (*sizes.other_floats[:2], I64):
            yield from by_indices(dtype, usual, axis, below(usual[axis]))
    for rows, columns in (*sizes.all, (count // 4, 4)):
        yield from by_indices(F32, (rows, columns), 0, below(rows))
    for values in patterns(count):
        x, places = Tensor(F32, (count,)), Tensor(I64, (count,), values=values)
        yield from both_ways(Call("index", x, [places]))
        yield from both_ways(Call("index_select", x, 0, places))
        yield Call("index_add", x, 0, places, x)
        yield Call("index_reduce", x, 0, places, x, "mean")
        yield Call("take", x, places)
        yield Call("put", x, places, x, True)
    x, pairs = Tensor(F32, usual), Tensor(I64, (count,), values=below(min(usual)))
    yield from both_ways(Call("index", x, [pairs, pairs]))
    yield Call("take_along_dim", x, Tensor(I64, usual), 1)
    yield Call("one_hot", Tensor(I64, usual[:1]), 1000)
    yield Call("repeat_interleave", x, Tensor(I64, usual[:1], values=below(4)), 0)


def masks(sizes: Sizes) -> Calls:
    for dtype, shape in [(F32, shape) for shape in sizes.all] + [(I64, sizes.usual)]:
        x, mask = numbers(dtype, shape), Tensor(BOOL, shape)
        yield Call("masked_select", x, mask)
        yield Call("masked_scatter", x, mask, x)
        yield Call("index", x, [mask])
        yield Call("index", x, [Tensor(BOOL, shape[:1])])
        yield Call("index_put", x, [mask], numbers(dtype, ()))
    x, mask = Tensor(F32, sizes.usual), Tensor(BOOL, sizes.usual)
    yield Call("masked_select", x, mask).backward()
    yield Call("index", x, [mask]).backward()


def embeddings(sizes: Sizes) -> Calls:
    tokens = 1024 * sizes.batch
    for dtype in (F32, *sizes.other_floats[:2]):
        for width in (16, 128):
            table = Tensor(dtype, (5000, width))
            for values in patterns(5000)[: 2 if dtype == F32 else 1]:
                ids = Tensor(I64, (tokens,), values=values)
                yield from both_ways(Call("embedding", table, ids))
                for mode in range(3):
                    offsets = Tensor(I64, (tokens // 16,))
                    yield from both_ways(Call("embedding_bag", table, ids, offsets, False, mode))


def shapes(sizes: Sizes) -> Calls:
    kinds = [numbers(F32, shape) for shape in sizes.all]
    kinds += [numbers(dtype, sizes.usual) for dtype in (F64, BF16, I64, U8)]
    for x in [*kinds, numbers(F32, sizes.usual, "transposed")]:
        calls = [Call(op, x) for op in ("triu", "tril", "rot90")]
        for axis in (0, 1):
            calls += [Call("cat", [x, x], axis), Call("stack", [x, x], 2 * axis)]
            calls += [Call("flip", x, [axis]), Call("roll", x, [3], [axis])]
            calls += [
                Call("repeat_interleave", x, 2, axis),
                Call("repeat", x, [2 - axis, 1 + axis]),
            ]
        calls.append(Call("constant_pad_nd", x, [2, 2, 1, 1]))
        yield from calls
        if x == Tensor(F32, sizes.usual):
            yield from (call.backward() for call in calls)
    rows = sizes.usual[0]
    for shape in ((1,), (64,), (rows, 1), (rows, 16)):
        many = [Tensor(F32, shape)] * 20
        yield from (Call(op, many, axis) for op in ("cat", "stack") for axis in (0, -1))
    for layout in ("contiguous", "channels_last"):
        image = Tensor(F32, (sizes.batch, 32, 56, 56), layout)
        yield from (Call("cat", [image, image], axis) for axis in (0, 1, 3))
        yield from (Call("flip", image, [axis]) for axis in (1, 3))
    x, line = Tensor(F32, sizes.usual), Tensor(F32, (256,))
    yield from (Call(op, [x, x]) for op in ("hstack", "vstack", "dstack", "block_diag"))
    yield from (Call(op, line) for op in ("diag", "diag_embed"))
    yield Call("cartesian_prod", [line, line])
    yield Call("tile", x, [2, 2])
    yield Call("slice_scatter", x, x)
    yield Call("unfold", x, 1, 16, 4).backward()
    yield Call("select", x, 0, 1).backward()
    yield Call("slice", x, 1, 0, 64, 2).backward()
    yield Call("diagonal", x).backward()


def views(sizes: Sizes) -> Calls:
    x = Tensor(F32, (64, 64))
    yield from (Call(op, x, [16, 256]) for op in ("view", "reshape"))
    yield Call("reshape", Tensor(F32, sizes.usual, "transposed"), [-1])
    yield from (Call(op, x) for op in ("t", "squeeze", "flatten", "detach", "unbind", "empty_like"))
    yield from (Call(op, x, 0, 1) for op in ("transpose", "select"))
    yield from (Call(op, x, 1) for op in ("unsqueeze", "split", "chunk"))
    yield Call("permute", x, [1, 0])
    yield Call("expand", x, [4, 64, 64])
    yield Call("narrow", x, 0, 1, 8)


def calls_for(sizes: Sizes) -> Calls:
    for part in (indices, masks, embeddings, shapes, views):
        yield from part(sizes)
