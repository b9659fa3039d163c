"""Products of stacks of small single-precision matrices.

A recurrent step multiplies a few rows by one square matrix. BLAS repacks that matrix on every call, which
costs more than the arithmetic. Here a tile of the result stays in registers while both inputs are read in
place. Every entry is summed in index order, so it is the same whichever tile or stack holds it.
"""

from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import intrinsic

from marketmood.core.compiled import kernel

# The largest tile that leaves registers free for its inputs.
ROWS, COLUMNS = (10, 32) if "+avx512f" in codegen.get_host_cpu_features() else (5, 16)
_VECTOR = ir.VectorType(ir.FloatType(), COLUMNS)


def matmul(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """`np.matmul` for (N, I, K) and (N, K, J) arrays. `out` must not overlap the inputs."""
    networks, rows, columns = out.shape
    _, inner, _ = right.shape
    fits = left.shape == (networks, rows, inner) and right.shape == (networks, inner, columns)
    packed = left.itemsize == right.strides[2] == out.strides[2] == 4
    if fits and packed and rows >= ROWS and columns >= COLUMNS:
        _tiled(left, right, out)
    else:
        np.matmul(left, right, out=out)


_STACK = types.Array(types.float32, 3, "A")


@intrinsic
def _tile(typing: Any, left: Any, right: Any, out: Any, n: Any, i: Any, j: Any) -> Any:
    """out[n, i : i + ROWS, j : j + COLUMNS] = left[n, i : i + ROWS] @ right[n, :, j : j + COLUMNS]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right, out = (context.make_array(_STACK)(context, builder, each) for each in arguments[:3])
        n, i, j = arguments[3:]

        def place(array: Any, row: Any, column: Any, kind: Any) -> Any:
            entry = cgutils.get_item_pointer(context, builder, _STACK, array, [n, row, column])
            return builder.bitcast(entry, kind.as_pointer())

        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{COLUMNS}f32"
        )
        everywhere = ir.VectorType(ir.IntType(32), COLUMNS)([0] * COLUMNS)
        rows = [builder.add(i, i.type(offset)) for offset in range(ROWS)]
        sums = [cgutils.alloca_once_value(builder, _VECTOR(None)) for _ in rows]
        with cgutils.for_range(builder, builder.extract_value(left.shape, 2)) as loop:
            line = builder.load(place(right, loop.index, j, _VECTOR), align=4)
            for row, total in zip(rows, sums, strict=True):
                number = builder.load(place(left, row, loop.index, ir.FloatType()))
                first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
                factor = builder.shuffle_vector(first, first, everywhere)
                builder.store(builder.call(multiply_add, [factor, line, builder.load(total)]), total)
        for row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), place(out, row, j, _VECTOR), align=4)
        return context.get_dummy_value()

    return types.none(_STACK, _STACK, _STACK, types.intp, types.intp, types.intp), generate


@kernel(_nrt=False)
def _tiled(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    networks, rows, columns = out.shape
    for n in range(networks):
        for j in range(0, columns, COLUMNS):
            for i in range(0, rows, ROWS):
                # The last tiles step back to end at the edge, and write some entries twice.
                top, first = min(i, rows - ROWS), min(j, columns - COLUMNS)
                _tile(left, right, out, n, top, first)  # type: ignore[call-arg]


# One version serves every layout. Left alone, numba would compile one for each mix of them.
cast(Any, _tiled).compile((_STACK,) * 3)
cast(Any, _tiled).disable_compile()
