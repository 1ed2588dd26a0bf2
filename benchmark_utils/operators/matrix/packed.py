"""Products with a matrix stored in 16 bits, two entries to a word.

A word is converted whole for its high entry, with the low one as part of its rounding. Rows are padded to whole
registers, and come in whole bands. The low entries are the first half of a padded row, and the high ones the second.
"""

from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.compiler.jit import inlined, kernel
from benchmark_utils.compiler.lanes import (
    SINGLES,
    across,
    imaginary,
    load,
    load_halves,
    load_pair,
    prefetch,
    real,
    same,
    store_pair,
)
from benchmark_utils.linalg.products import BAND
from benchmark_utils.linalg.vectors import largest_magnitude

_LEVELS, _HALF = 32766, 65536


def words_for(columns: int) -> int:
    return -(-columns // (2 * SINGLES)) * SINGLES


@kernel
def pack(row: Vector, words: Array) -> float:
    """Return the value of one unit of a word."""
    peak, lows, highs = largest_magnitude(row), row[: words.size], row[words.size :]
    gain = _LEVELS / peak if peak > 0.0 else 0.0
    for j in range(highs.size):
        low = np.rint(lows[j] * gain)
        words[j] = np.int32(np.rint(highs[j] * gain - low * (1 / _HALF)) * _HALF + low)
    for j in range(highs.size, words.size):
        words[j] = np.int32(np.rint(lows[j] * gain)) if j < lows.size else 0
    return peak / (_LEVELS * _HALF)


@inlined
def _plus(total: Any, words: Any, low: Any, high: Any) -> Any:
    return total + real(words) * high + imaginary(words) * low


@inlined
def _fetch_ahead(band: Array, done: int) -> None:
    """Both products of one band fetch half of the next, so that memory is never idle."""
    for line in range(BAND // 2):
        prefetch(band, BAND * band.shape[1] + BAND // 2 * done + line * SINGLES)


@kernel
def multiply_band(band: Array, x: Array, products: Vector) -> None:
    width = band.shape[1]
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = same(x, 0.0)
    for j in range(0, width, SINGLES):
        _fetch_ahead(band, j)
        a, b = load(x, j), load(x, width + j)
        s0, s1 = _plus(s0, load_halves(band[0], j), a, b), _plus(s1, load_halves(band[1], j), a, b)
        s2, s3 = _plus(s2, load_halves(band[2], j), a, b), _plus(s3, load_halves(band[3], j), a, b)
        s4, s5 = _plus(s4, load_halves(band[4], j), a, b), _plus(s5, load_halves(band[5], j), a, b)
        s6, s7 = _plus(s6, load_halves(band[6], j), a, b), _plus(s7, load_halves(band[7], j), a, b)
    for k, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
        products[k] = across(total)


@inlined
def _four(weights: Array) -> Any:
    return same(weights, weights[0]), same(weights, weights[1]), same(weights, weights[2]), same(weights, weights[3])


@kernel
def add_band(band: Array, weights: Array, sums: Array) -> None:
    """This goes backwards, as the end of the band is still in the nearest cache."""
    width, first, second = band.shape[1], _four(weights), _four(weights[4:])
    for done in range(0, width, SINGLES):
        _fetch_ahead(band, width + done)
        j = width - SINGLES - done
        total = load_pair(sums[width:], sums, j)
        for k in range(4):
            total = total + load_halves(band[k], j) * first[k] + load_halves(band[k + 4], j) * second[k]
        store_pair(sums[width:], sums, j, total)
