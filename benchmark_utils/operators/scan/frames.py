"""One pass over the frames of a scan. A frame stays in the cache from its crop to its share of the gradient.

The object is held transposed, with its two parts apart. So the lanes are rows in the first transform and columns
in the second, and meet the measured frames as those are stored.
"""

import enum
import math
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler import pages
from benchmark_utils.compiler.addresses import call_at, entry_point, holds_entry
from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import (
    DOUBLES,
    LINE,
    across,
    aligned_zeros,
    conjugate,
    imaginary,
    inverse_root,
    lanes_of,
    larger,
    load,
    load_first,
    load_pair,
    pair,
    prefetch,
    real,
    same,
    store,
    store_first,
    store_pair,
    transpose,
)
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.fourier.panels import Plan, plan_for, transform, turn
from benchmark_utils.linalg.vectors import add_to, fill, total

_CACHED_PIXELS = 2**16


class Mode(enum.IntEnum):
    FORWARD = 0
    ADJOINT = 1
    COST = 2
    GRADIENT = 3
    # That of the probe too.
    BOTH_GRADIENTS = 4


class Geometry(NamedTuple):
    """The frames take the complex `probes` in turn. A pixel of the object has two `channels`, or one if it is real."""

    probes: Array
    corners: Array
    height: int
    width: int
    channels: int


@holds_entry
class Scan(NamedTuple):
    entry: int
    geometry: Geometry
    along: Plan
    down: Plan
    # Each probe has a panel for each strip of rows, scaled to make the transform unitary. Each part has one to sum in.
    probes: Array
    probe_sums: Array
    # For each part, a panel for each strip, and two more.
    work: Array


class Measured(NamedTuple):
    """What a loss holds. Its targets are in one of two precisions. None stand for zeros, and no weights for ones."""

    singles: Array
    doubles: Vector
    weights: Vector
    beta: float
    are_intensities: bool


NO_DATA = Measured(np.empty(0, np.float32), np.empty(0), np.empty(0), 0.0, False)


def scan_for(geometry: Geometry, dtype: Any) -> Scan:
    probes, corners = np.require(geometry.probes, complex, ["C", "W"]), np.array(geometry.corners, np.intp, order="C")
    (rows, columns), lanes = probes.shape[1:], LINE // np.dtype(dtype).itemsize
    along, down, count = plan_for(columns, dtype), plan_for(rows, dtype), -(-rows // lanes)
    strips = aligned_zeros((len(probes), count, columns, 2, lanes), dtype)
    _lay_out(probes, strips)
    # Each part sums into an object of its own, which must stay cheap beside its frames.
    pixels = len(corners) * rows * columns
    parts = count_parts(pixels / 4, min(pixels // (8 * geometry.height * geometry.width) + 2, len(corners)))
    work = aligned_zeros((parts, count + 2, (max(along.natural.size, down.natural.size) + 1) * 2 * lanes), dtype)
    geometry, sums = geometry._replace(probes=probes, corners=corners), aligned_zeros((parts, *strips[0].shape), dtype)
    scan, flat = Scan(0, geometry, along, down, strips, sums, work), NO_DATA.weights
    entry = entry_point(_sweep, dtype, lambda: (scan, NO_DATA, flat, flat[None], Mode.COST, flat, flat))
    return scan._replace(entry=entry)


@jit
def _lay_out(probes: Array, strips: Array) -> None:
    lanes, scale = lanes_of(strips), 1.0 / math.sqrt(probes[0].size)
    for k in range(len(probes)):
        for i in range(probes.shape[1]):
            row, strip, lane = probes[k, i], strips[k, i // lanes], i % lanes
            for j in range(row.size):
                strip[j, 0, lane], strip[j, 1, lane] = scale * row[j].real, scale * row[j].imag


def probe_gradient(scan: Scan) -> Array:
    """What the passes for `Mode.BOTH_GRADIENTS` have summed."""
    rows, columns = len(scan.down.roots), len(scan.along.roots)
    parts = np.ascontiguousarray(scan.probe_sums.sum(axis=0, dtype=float).transpose(0, 3, 1, 2))
    return parts.view(complex).reshape(-1, columns)[:rows] / math.sqrt(rows * columns)


@kernel
def _illuminate(scan: Scan, field: Array, start: int, probe: Array, panel: Array) -> None:
    lanes, stride = lanes_of(panel), field.shape[2]
    for j in range(len(scan.along.roots)):
        lit = load_pair(field[0], field[1], start + j * stride) * load_pair(probe[0, 0], probe[0, 1], 2 * j * lanes)
        store_pair(panel, panel[lanes:], 2 * j * lanes, lit)


@kernel
def _add_conjugate_products(
    panel: Array, count: int, other: Array, at: int, step: int, sums: Array, place: int, stride: int
) -> None:
    """`other` and `sums` have their two parts along the first axis."""
    lanes = lanes_of(panel)
    for j in range(count):
        term = load_pair(panel, panel[lanes:], 2 * j * lanes) * conjugate(load_pair(other[0], other[1], at + j * step))
        store_pair(sums[0], sums[1], place + j * stride, load_pair(sums[0], sums[1], place + j * stride) + term)


@kernel
def _exchange(scan: Scan, panel: Array, z: Array2D, start: int, count: int, reads: bool) -> None:
    re, im, width = panel, panel[lanes_of(panel) :], len(scan.along.roots)
    for k in range(len(scan.down.roots)):
        at, place = start + k * width, scan.down.shuffled[k]
        if reads:
            store_pair(re, im, place, pair(load_first(z[0], at, count, panel), load_first(z[1], at, count, panel)))
        else:
            store_first(z[0], at, count, real(load_pair(re, im, place)))
            store_first(z[1], at, count, imaginary(load_pair(re, im, place)))


@kernel
def _compare(scan: Scan, panel: Array, measured: Measured, start: int, count: int) -> float:
    """Replace the predictions by the loss's slope, and return their cost."""
    re, im, width = panel, panel[lanes_of(panel) :], len(scan.along.roots)
    singles, doubles, weights, beta, are_intensities = measured
    cost, one, least = same(panel, 0.0), same(panel, 1.0), same(panel, 1e10 * np.finfo(panel.dtype).tiny)
    known, first_weight = count if singles.size else 0, start % max(weights.size, 1)
    # A frame is read by columns, which the hardware cannot foresee. So the next is fetched meanwhile, in order,
    # or of a large one only the next columns.
    following, step = start + len(scan.down.roots) * (2 * width - count) - (width - count), lanes_of(panel)
    if len(scan.down.roots) * width > _CACHED_PIXELS:
        following, step = start + step, width
    for k in range(len(scan.down.roots)):
        if doubles.size:
            prefetch(doubles, following + k * step)
            prefetch(doubles, following + k * step + DOUBLES)
            target = load_first(doubles, start + k * width, count, panel)
        else:
            prefetch(singles, following + k * step)
            target = load_first(singles, start + k * width, known, panel)
        z = load_pair(re, im, scan.down.shuffled[k])
        weight = load_first(weights, first_weight + k * width, count, panel) if weights.size else one
        square = real(z) * real(z) + imaginary(z) * imaginary(z)
        if are_intensities:
            weighted = weight * (square - target)
            ratio, cost = weighted + weighted, cost + weighted * (square - target)
        else:
            inverse = inverse_root(larger(square, least))
            modulus = square * inverse
            weighted = weight * (modulus - target)
            ratio = weighted / larger(modulus + same(panel, beta) * target, least) if beta else weighted * inverse
            cost = cost + (modulus - target) * (ratio * modulus if beta else weighted)
        store_pair(re, im, scan.down.shuffled[k], z * ratio)
    return 0.5 * across(cost)


@kernel
def _frames(
    part: int, parts: int, scan: Scan, measured: Measured, fields: Array, z: Array2D, mode: Mode, costs: Vector
) -> None:
    field, sums, strips, stride = fields[parts], fields[part], scan.work[part], fields.shape[3]
    panel, spare, lanes, width = strips[-2], strips[-1], lanes_of(fields), len(scan.along.roots)
    # Nothing else clears the padding, where an earlier pass may have left NaN.
    for s in range(len(strips) - 1):
        fill(strips[s, 2 * lanes * (width if s < len(strips) - 2 else len(scan.down.roots)) :], 0.0)
    first, last = share(len(scan.geometry.corners), part, parts)
    for frame in range(first, last):
        corner = scan.geometry.corners[frame, 1] * stride + scan.geometry.corners[frame, 0]
        probe = scan.probes[frame % len(scan.probes)]
        for s in range(0 if mode == Mode.ADJOINT else len(probe)):
            _illuminate(scan, field, corner + s * lanes, probe[s], strips[s])
            transform(scan.along, strips[s], spare, False)
        for column in range(0, width, lanes):
            start = frame * len(scan.down.roots) * width + column
            if mode != Mode.ADJOINT:
                turn(strips[:-2], scan.along.shuffled[column:], panel, scan.down, False)
                transform(scan.down, panel, spare, False)
            if mode in (Mode.FORWARD, Mode.ADJOINT):
                _exchange(scan, panel, z, start, width - column, mode == Mode.ADJOINT)
            else:
                costs[part] += _compare(scan, panel, measured, start, width - column)
            if mode not in (Mode.FORWARD, Mode.COST):
                transform(scan.down, panel, spare, True)
                turn(strips[:-2], scan.along.shuffled[column:], panel, scan.down, True)
        for s in range(0 if mode in (Mode.FORWARD, Mode.COST) else len(probe)):
            transform(scan.along, strips[s], spare, True)
            at, row = corner + s * lanes, 2 * lanes
            _add_conjugate_products(strips[s], width, probe[s, 0], 0, row, sums, at, stride)
            if mode == Mode.BOTH_GRADIENTS:
                _add_conjugate_products(strips[s], width, field, at, stride, scan.probe_sums[part, s, 0], 0, row)


@kernel
def _transpose(part: int, parts: int, scan: Scan, x: Vector, fields: Array, places: Array, back: bool) -> None:
    """Between `x` and the last of `fields`, or `back` from the sum of the others, a square of lanes at a time."""
    (_, _, height, width, count), lanes = scan.geometry, lanes_of(fields)
    field, tile, lines, row = fields[0 if back else -1], scan.work[part, -1], scan.along.natural, count * width
    first, last = share(-(-row // lanes), part, parts)
    for other in range(1, len(fields) - 1 if back else 0):
        for j in range(first * lanes // count, last * lanes // count):
            for c in range(count):
                add_to(field[c, j], 1.0, fields[other, c, j])
    for top in range(0, height, lanes):
        for left in range(first * lanes, last * lanes, lanes):
            corner = left // count * fields.shape[3] + top
            if back:
                transpose(field, corner, places, tile, 0, lines)
            for i in range(lanes):
                at, known = (top + i) * row + left, (row - left) * (top + i < height)
                if back:
                    store_first(x, at, known, load(tile, lines[i]))
                else:
                    store(tile, lines[i], load_first(x, at, known, tile))
            if not back:
                transpose(tile, 0, lines, field, corner, places)


@jit
def _sweep(scan: Scan, measured: Measured, x: Vector, z: Array2D, mode: Mode, costs: Vector, result: Vector) -> None:
    parts, lanes, (_, _, height, width, count) = len(scan.work), lanes_of(scan.work), scan.geometry
    # An odd number of lines apart, columns keep out of each other's cache sets.
    fields = pages.zeros((parts + 1, 2, width + lanes, (height // lanes + 2 | 1) * lanes), scan.work.dtype)
    places = np.array([i % count * fields[0, 0].size + i // count * fields.shape[3] for i in range(lanes)])
    if mode != Mode.ADJOINT:
        spread(_transpose, parts, (scan, x, fields, places, False))
    spread(_frames, parts, (scan, measured, fields, z, mode, costs))
    if result.size:
        spread(_transpose, parts, (scan, result, fields, places, True))


@jit
def sweep(scan: Scan, measured: Measured, x: Vector, z: Array2D, mode: Mode) -> tuple[float, Vector]:
    """Return the cost and the gradient or adjoint, as far as the mode computes them."""
    costs, (_, _, height, width, channels) = np.zeros(len(scan.work)), scan.geometry
    result = pages.empty(0 if mode in (Mode.FORWARD, Mode.COST) else channels * height * width)
    call_at(scan.entry, (scan, measured, x, z, mode, costs, result))
    return total(costs), result
