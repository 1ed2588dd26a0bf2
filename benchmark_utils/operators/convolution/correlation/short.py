"""Correlations by Toom and Cook's method. Best for few taps and many channels.

A piece of a row, and the inputs that it meets, become a register of numbers each. Their products hold
every lag, so one instruction does the work of up to two or three.
"""

from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import inlined, jit, kernel
from benchmark_utils.compiler.lanes import DOUBLES, across, load, same, store
from benchmark_utils.compiler.threads import share, spread
from benchmark_utils.linalg.lagged import add_products_by_lane
from benchmark_utils.linalg.vectors import fill

from .rows import Data, added_up, read_inputs, read_row, room_for_sums, zeros

MOST_TAPS = 3 * DOUBLES // 4
# Pieces transformed at a time, and rows.
_PIECES, _HEIGHT = 63, 16


def _powers(count: int) -> Array2D:
    """Each term of a polynomial at a point a lane. Spread evenly on a half circle, they lose less than a digit."""
    angles, exponents = np.pi * (np.arange(DOUBLES) + 0.5) / DOUBLES, np.arange(count)[:, None]
    return np.cos(angles) ** (count - 1 - exponents) * np.sin(angles) ** exponents


@inlined
def _four_rows(matrix: Array2D, first: int) -> tuple[Any, ...]:
    return load(matrix[first], 0), load(matrix[first + 1], 0), load(matrix[first + 2], 0), load(matrix[first + 3], 0)


@kernel
def _transform(matrix: Array2D, values: Vector, hop: int, out: Vector) -> None:
    a, b, c, d = _four_rows(matrix, 0)
    e, f, g, h = _four_rows(matrix, DOUBLES - 4)
    for piece in range(_PIECES):
        at, total = piece * hop, same(out, 0.0)
        for k, row in enumerate((a, b, c, d, e, f, g, h)):
            if k < DOUBLES:
                total = total + row * same(out, values[np.uintp(at + k)])
        store(out, piece * DOUBLES, total)


@jit
def _sum_pieces(part: int, parts: int, data: Data, matrices: Array, sums: Array, totals: Array) -> None:
    (count, channels, _), hop = data.signals.shape, DOUBLES + 1 - data.taps
    width, (of_rows, of_inputs, of_lags) = _PIECES * hop, matrices
    rows, others = zeros(_HEIGHT, _PIECES * DOUBLES), zeros(channels, _PIECES * DOUBLES)
    line = np.empty(width + DOUBLES)
    products, tiles = zeros(data.rows, channels * DOUBLES), -(-data.samples // width)
    first, last = share(count * tiles, part, parts)
    for tile in range(first, last):
        m, lo = tile // tiles, tile % tiles * width
        size = min(width, data.samples - lo)
        for d in range(channels):
            read_inputs(data, d, m, lo, line)
            _transform(of_inputs, line, hop, others[d])
        fill(line[size:], 0.0)
        for top in range(0, data.rows, _HEIGHT):
            for row in range(top, min(top + _HEIGHT, data.rows)):
                read_row(data, row, m, lo, line[:size], totals[part, row])
                _transform(of_rows, line, hop, rows[row - top])
            add_products_by_lane(rows, others, products[top : top + _HEIGHT])
    for row in range(data.rows):
        for d in range(channels):
            for k in range(data.taps):
                lag = load(of_lags, (data.taps - 1 - k) * DOUBLES)
                sums[part, row, d * data.taps + k] = across(load(products[row], d * DOUBLES) * lag)


@jit
def _by_pieces(data: Data, matrices: Array, parts: int) -> tuple[Array, Array2D]:
    sums, totals = room_for_sums(data, parts)
    spread(_sum_pieces, parts, (data, matrices, sums, totals))
    return added_up(data, sums, totals)


def by_pieces(data: Data, parts: int) -> tuple[Array, Array2D]:
    matrices, hop = np.zeros((3, DOUBLES, DOUBLES)), DOUBLES + 1 - data.taps
    matrices[0, :hop] = _powers(hop)
    matrices[1] = np.linalg.inv(_powers(DOUBLES).T)
    matrices[2, : data.taps] = _powers(data.taps)
    return _by_pieces(data, matrices, parts)
