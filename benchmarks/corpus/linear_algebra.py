"""Products of matrices, their factorisations, and Fourier transforms."""

from calls import C64, F32, F64, I64, Call, Calls, Sizes, Tensor, both_ways, numbers

FACTORISATIONS = """linalg_cholesky cholesky_inverse inverse det slogdet logdet linalg_qr geqrf svd
    linalg_svdvals linalg_eigh linalg_eigvalsh linalg_eig linalg_lu_factor pinverse
    linalg_matrix_rank"""
SOLVERS = "linalg_solve cholesky_solve triangular_solve linalg_lstsq"
TRANSFORMS = "fft_fft fft_ifft fft_rfft fft_irfft fft_fft2 fft_rfft2 fft_irfft2 fft_fftshift"


def products(sizes: Sizes) -> Calls:
    side = sizes.usual[0]
    kinds = [(8, 8, 8), (side, side, side), (1, 1024, 1024), (8, 512, 1024), (16 * side, 16, 16)]
    kinds += [(16, 16 * side, 16), (side, 1, side), (side - 1, side + 1, side + 3)]
    for dtype in (F32, *sizes.other_floats):
        for rows, inner, columns in kinds:
            x, right = Tensor(dtype, (rows, inner)), Tensor(dtype, (inner, columns))
            bias = Tensor(dtype, (columns,))
            yield Call("mm", x, right)
            yield Call("mm", Tensor(dtype, x.shape, "transposed"), right)
            yield Call("addmm", bias, x, right)
            linear = Call("linear", x, Tensor(dtype, (columns, inner)), bias)
            yield from both_ways(linear, 0, 1, 2)
        for batch, rows, inner, columns in ((1024, 3, 3, 3), (64, 16, 16, 16), (32, 1, 64, 128)):
            batch *= sizes.batch // 2
            x, right = Tensor(dtype, (batch, rows, inner)), Tensor(dtype, (batch, inner, columns))
            yield from both_ways(Call("bmm", x, right), 0, 1)
            yield Call("bmm", x, Tensor(dtype, right.shape, "transposed"))
            yield Call("baddbmm", Tensor(dtype, (batch, rows, columns)), x, right)
            yield Call("addbmm", Tensor(dtype, (rows, columns)), x, right)
        square, line = Tensor(dtype, (side, side)), Tensor(dtype, (side,))
        for layout in ("contiguous", "transposed", "sliced", "broadcast"):
            stack = Tensor(dtype, (8, 16, side), layout)
            yield from both_ways(Call("matmul", stack, square), 0, 1)
            yield Call("matmul", Tensor(dtype, (32, 16)), stack)
            yield Call("mv", Tensor(dtype, square.shape, layout), line)
        long = Tensor(dtype, (side * side,))
        yield from (Call(op, long, long) for op in ("dot", "vdot", "inner"))
        yield Call("outer", line, line)
        yield Call("addr", square, line, line)
        yield Call("addmv", line, square, line)
    for dtype in (I64, C64):
        yield Call("mm", numbers(dtype, (128, 128)), numbers(dtype, (128, 128)))
    big = Tensor(F32, (sizes.large[0] // 2,) * 2)
    yield Call("mm", big, big)


def contractions(sizes: Sizes) -> Calls:
    x, points = Tensor(F32, sizes.usual), Tensor(F32, (sizes.usual[0] * 4, 3))
    small, weight = Tensor(F32, (32, 32)), Tensor(F32, (16, 32, 32))
    yield from both_ways(Call("tensordot", x, x, [1], [1]), 0, 1)
    yield from both_ways(Call("bilinear", small, small, weight, None), 0, 1, 2)
    yield Call("kron", small, Tensor(F32, (8, 8)))
    yield Call("linalg_multi_dot", [small] * 4)
    yield Call("matrix_power", small, 5)
    yield from (
        Call("matrix_exp", Tensor(F32, x, values={"normal": 0.1})) for x in ((32, 32), (64, 4, 4))
    )
    yield from both_ways(Call("cross", points, points, 1), 0, 1)
    for order in (1.0, 2.0):
        for rows in (Tensor(F32, (128, 64)), Tensor(F32, (512, 3))):
            yield from both_ways(Call("cdist", rows, rows, order))
            yield Call("pdist", rows, order)


def factorisations(sizes: Sizes) -> Calls:
    for dtype in (F32, F64):
        for shape in ((4, 4), (64, 64), (128, 3, 3), (8, 16, 16)):
            matrix = Tensor(dtype, shape, values={"diagonal": 4 * shape[-1]})
            yield from (Call(op, matrix) for op in FACTORISATIONS.split())
            yield from (Call(op, matrix, matrix) for op in SOLVERS.split())
            if dtype == F32:
                for op in ("linalg_cholesky", "inverse", "logdet", "linalg_svdvals"):
                    yield Call(op, matrix).backward()
                yield Call("linalg_solve", matrix, matrix).backward(0, 1)


def transforms(sizes: Sizes) -> Calls:
    rows, columns = sizes.usual
    for op in TRANSFORMS.split():
        dtypes = (C64,) if "ifft" in op or "irfft" in op else (F32, F64)
        for shape in ((8, 8), (rows, columns), (rows - 1, 251), (2, 8192)):
            yield from (Call(op, Tensor(dtype, shape)) for dtype in dtypes)
    yield Call("fft_rfft", Tensor(F32, sizes.usual)).backward()
    sound, window = Tensor(F32, (sizes.batch, 16000)), Tensor(F32, (400,))
    yield Call("stft", sound, 400, 160, 400, window, False, True, True)


def calls_for(sizes: Sizes) -> Calls:
    for part in (products, contractions, factorisations, transforms):
        yield from part(sizes)
