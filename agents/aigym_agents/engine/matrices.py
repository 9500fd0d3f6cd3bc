"""A matrix product for the many small matrices of a plan.

BLAS copies its operands before it starts, which here costs as much as the arithmetic, and numba's
loops cannot keep their sums in registers. So the innermost loop is given to LLVM as vectors.
"""

import itertools
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, codegen, types
from numba.extending import intrinsic, overload

from aigym.jit import jitable

TILE_ROWS, TILE_LANES = (8, 16) if "+avx512f" in codegen.get_host_cpu_features() else (6, 8)
"""A tile's sums must fit in the processor's vector registers."""

Rows = tuple[np.ndarray, int, int]
"""A matrix within a flat array: the array, where the first row starts, and the step to the next."""


@jitable
def multiply(
    values: np.ndarray, entries: np.ndarray, shape: tuple[int, ...], source: int, target: int
) -> None:
    """Matrix products, from the place `source` in `values` to the place `target`.

    `shape` is (blocks, columns, rows, run). Each block of (columns, run) becomes (rows, run), by
    the (columns, rows) matrix that `entries` begins with.
    """
    blocks, inner, rows, lanes = shape
    left, right, left_start, right_start = entries, values, 0, source
    left_block, right_block = 0, inner * lanes
    if lanes == 1:  # vectors must then run along the rows
        left, right, left_start, right_start = right, left, right_start, left_start
        left_block, right_block, rows, lanes = right_block, left_block, lanes, rows
    tiles = -(-rows // TILE_ROWS)
    tallest = -(-rows // tiles)
    for block in range(blocks):
        for lane in range(0, lanes, TILE_LANES):
            for tile in range(tiles):
                row = tile * tallest
                _tile(
                    (left, left_start + block * left_block + row, rows),
                    (right, right_start + block * right_block + lane, lanes),
                    (values, target + (block * rows + row) * lanes + lane, lanes),
                    min(tallest, rows - row),
                    inner,
                    min(TILE_LANES, lanes - lane),
                )


def _tile(left: Rows, right: Rows, out: Rows, rows: int, inner: int, lanes: int) -> None:
    """(rows, lanes) `out` = the transpose of (inner, rows) `left`, times (inner, lanes) `right`.

    Compiled code runs `_emit_tile`'s instructions in its place.
    """
    product = left[0][_places(left, inner, rows)].T @ right[0][_places(right, inner, lanes)]
    out[0][_places(out, rows, lanes)] = product


def _places(matrix: Rows, rows: int, columns: int) -> np.ndarray:
    return matrix[1] + np.add.outer(np.arange(rows) * matrix[2], np.arange(columns))


@overload(_tile, inline="always", strict=False)
def _compiled_tile(left: Any, right: Any, out: Any, rows: Any, inner: Any, lanes: Any) -> Any:
    emitted: Any = _vector_tile
    return lambda left, right, out, rows, inner, lanes: emitted(
        left, right, out, rows, inner, lanes
    )


@intrinsic
def _vector_tile(_: Any, left: Any, right: Any, out: Any, rows: Any, inner: Any, lanes: Any) -> Any:
    return types.void(left, right, out, types.intp, types.intp, types.intp), _emit_tile


def _emit_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """For each shape of tile, a loop that holds every row's sum in a vector of its own."""
    rows, inner, lanes = arguments[3:]
    is_narrow = builder.icmp_signed("<=", lanes, lanes.type(TILE_LANES // 2))
    widths = {TILE_LANES // 2: is_narrow, TILE_LANES: builder.not_(is_narrow)}

    def row_of(operand: int, row: Any) -> Any:
        array, start, step = cgutils.unpack_tuple(builder, arguments[operand])
        data = context.make_array(signature.args[operand][0])(context, builder, array).data
        return builder.gep(data, [builder.add(start, builder.mul(row, step))])

    for height, width in itertools.product(range(1, TILE_ROWS + 1), widths):
        is_as_tall = builder.icmp_signed("==", rows, rows.type(height))
        with builder.if_then(builder.and_(is_as_tall, widths[width])):
            vectors = _Vectors(builder, width, lanes)
            # One or two sums would wait on each other, and a plain addition is the shorter wait.
            add_product = vectors.fused if height > 2 else vectors.unfused
            sums = [cgutils.alloca_once_value(builder, vectors.zero) for _ in range(height)]
            with cgutils.for_range(builder, inner) as loop:
                weights, values = row_of(0, loop.index), vectors.load(row_of(1, loop.index))
                for row, total in enumerate(sums):
                    weight = vectors.spread(builder.load(builder.gep(weights, [rows.type(row)])))
                    builder.store(add_product(weight, values, builder.load(total)), total)
            for row, total in enumerate(sums):
                vectors.store(builder.load(total), row_of(2, rows.type(row)))


class _Vectors:
    """Instructions on vectors of `width` floats. Only the first `lanes` ever touch memory."""

    _ALIGNMENT = ir.IntType(32)(8)

    def __init__(self, builder: Any, width: int, lanes: Any) -> None:
        self._builder, self._width = builder, width
        self.zero = ir.VectorType(ir.DoubleType(), width)(None)
        numbers = ir.VectorType(lanes.type, width)(list(range(width)))
        self._used = builder.icmp_signed("<", numbers, self.spread(lanes))

    def spread(self, value: Any) -> Any:
        first = ir.VectorType(ir.IntType(32), self._width)(None)
        empty = ir.VectorType(value.type, self._width)(None)
        vector = self._builder.insert_element(empty, value, ir.IntType(32)(0))
        return self._builder.shuffle_vector(vector, empty, first)

    def load(self, address: Any) -> Any:
        arguments = self._pointer(address), self._ALIGNMENT, self._used, self.zero
        return self._call("masked.load", ".p0", self.zero.type, *arguments)

    def store(self, vector: Any, address: Any) -> None:
        arguments = vector, self._pointer(address), self._ALIGNMENT, self._used
        self._call("masked.store", ".p0", ir.VoidType(), *arguments)

    def fused(self, first: Any, second: Any, total: Any) -> Any:
        return self._call("fmuladd", "", self.zero.type, first, second, total)

    def unfused(self, first: Any, second: Any, total: Any) -> Any:
        return self._builder.fadd(self._builder.fmul(first, second), total)

    def _pointer(self, address: Any) -> Any:
        return self._builder.bitcast(address, self.zero.type.as_pointer())

    def _call(self, name: str, suffix: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        name = f"llvm.{name}.v{self._width}f64{suffix}"
        function = cgutils.get_or_insert_function(self._builder.module, kind, name)
        return self._builder.call(function, arguments)
