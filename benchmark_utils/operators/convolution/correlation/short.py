"""Correlations by Toom and Cook's method. Best for few taps and many channels.

A piece of a row, and the eight inputs that it meets, become eight numbers each. Their eight products hold
every lag, so one instruction does the work of two or three.
"""

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import DOUBLES, across, load, same, store
from benchmark_utils.compiler.threads import share, spread
from benchmark_utils.linalg.lagged import add_products_by_lane
from benchmark_utils.linalg.vectors import fill

from .rows import Data, added_up, read_inputs, read_row, room_for_sums, zeros

MOST_TAPS = 6
# Pieces transformed at a time, and rows.
_PIECES, _HEIGHT = 63, 16


def _powers(count: int) -> Array2D:
    """Each term of a polynomial at eight points. Spread evenly on a half circle, they lose less than a digit."""
    angles, exponents = np.pi * (np.arange(DOUBLES) + 0.5) / DOUBLES, np.arange(count)[:, None]
    return np.cos(angles) ** (count - 1 - exponents) * np.sin(angles) ** exponents


@kernel
def _transform(matrix: Array2D, values: Vector, hop: int, out: Vector) -> None:
    a, b, c, d = load(matrix, 0), load(matrix, 8), load(matrix, 16), load(matrix, 24)
    e, f, g, h = load(matrix, 32), load(matrix, 40), load(matrix, 48), load(matrix, 56)
    for piece in range(_PIECES):
        at, total = piece * hop, same(out, 0.0)
        for row in (a, b, c, d, e, f, g, h):
            at, total = at + 1, total + row * same(out, values[np.uintp(at)])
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
