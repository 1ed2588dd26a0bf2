"""One pass over the frames of a scan. A frame stays in the cache from its crop to its share of the gradient.

The object is held transposed, with its two parts apart. So the lanes are rows in the first transform and columns
in the second, and meet the measured frames as those are stored.
"""

import enum
import math
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler import pages
from benchmark_utils.compiler.addresses import entry_point, holds_entry
from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import (
    DOUBLES,
    REGISTER,
    across,
    aligned,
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
from benchmark_utils.linalg.vectors import add_to, fill
from benchmark_utils.operators.scan.geometry import Geometry
from benchmark_utils.operators.scan.interpolation import BEFORE, REVERSED, SLOPES, TAPS, WEIGHTS, resample, write_taps

_CACHED_PIXELS = 2**16
# How far beyond the object a window may be moved. The object goes on there as at its edge.
REACH = 8


class Mode(enum.IntEnum):
    FORWARD = 0
    ADJOINT = 1
    COST = 2
    GRADIENT = 3


class Freedom(NamedTuple):
    """The unknowns after the object, as `BlindScan` describes them. A zero says that they are fixed."""

    probe_norm: float = 0.0
    position_scale: float = 0.0
    # For each frame, the index of its position.
    frames: Array = np.empty(0, np.intp)


class Sums(NamedTuple):
    """Gradients, or no entries where they are not wanted. Each part sums the probes' in their layout."""

    probes: Array
    corners: Array2D


@holds_entry
class Scan(NamedTuple):
    entry: int
    geometry: Geometry
    freedom: Freedom
    # What is added to each side of the object: nothing if all windows stay at whole pixels.
    margin: int
    # The windows' corners in that larger object.
    corners: Array2D
    # Their `shuffled` are the places of the detector's pixels.
    along: Plan
    down: Plan
    # The near field's transfer along and down, as (positions, parts) in the order of a transformed panel.
    transfer: tuple[Array, Array]
    # Each probe has a panel for each strip of rows, scaled to make the transform unitary.
    probes: Array
    sums: Sums
    # For each part: a panel for each strip of each mode, then one for each mode, and a spare one.
    work: Array
    # For each part: an interpolated window and its slopes, laid out as the object is; and the taps down and along.
    windows: Array
    taps: Array


class Measured(NamedTuple):
    """What a loss holds. Its targets are in one of two precisions. None stand for zeros, and no weights for ones."""

    singles: Array
    doubles: Vector
    weights: Vector
    beta: float
    are_intensities: bool


NO_DATA = Measured(np.empty(0, np.float32), np.empty(0), np.empty(0), 0.0, False)


def scan_for(geometry: Geometry, dtype: Any, freedom: Freedom = Freedom()) -> Scan:  # noqa: B008
    probes, corners = np.require(geometry.probes, complex, ["C", "W"]), np.array(geometry.corners, float, order="C")
    geometry, (rows, columns) = geometry._replace(probes=probes, corners=corners), probes.shape[1:]
    lanes, modes = REGISTER // np.dtype(dtype).itemsize, geometry.modes
    (down, down_transfer), (along, along_transfer) = map(_leg, (rows, columns), geometry.transfer, [dtype] * 2)
    strips = aligned_zeros((len(probes), count := -(-rows // lanes), columns, 2, lanes), dtype)
    lay_out(probes, 1.0, strips)
    # Each part sums into an object of its own, which must stay cheap beside its frames.
    pixels = len(corners) * rows * columns
    parts = count_parts(pixels / 4, min(pixels // (8 * geometry.height * geometry.width) + 2, len(corners)))
    length = (max(along.natural.size, down.natural.size) + 1) * 2 * lanes
    margin = REACH + TAPS // 2 if freedom.position_scale else TAPS // 2 if (corners % 1).any() else 0
    scan = Scan(
        *(0, geometry, freedom, margin, corners + margin, along, down, (along_transfer, down_transfer), strips),
        Sums(
            aligned_zeros((parts, modes if freedom.probe_norm else 0, *strips.shape[1:]), dtype),
            np.zeros((len(corners) if freedom.position_scale else 0, 2)),
        ),
        aligned_zeros((parts, modes * (count + 1) + 1, length), dtype),
        aligned_zeros((parts, 2, 2, columns + 2 * TAPS if margin else 0, (count + 2 | 1) * lanes), dtype),
        # Far apart, since each thread writes to its own.
        np.zeros((parts, 2, 16, TAPS), dtype),
    )
    flat = NO_DATA.weights
    return scan._replace(
        entry=entry_point(_pass, dtype, lambda: (scan, NO_DATA, flat, flat[None], Mode.COST, flat, flat))
    )


def _leg(side: int, transfer: Array, dtype: Any) -> tuple[Plan, Array]:
    plan, factors = plan_for(side, dtype), np.empty(transfer.size, complex)
    if transfer.size:
        factors[plan.shuffled[:side] // plan.natural[1]] = transfer / math.sqrt(side)
        plan = plan._replace(shuffled=plan.natural)
    return plan, factors.view(float).reshape(-1, 2).astype(dtype)


@jit
def lay_out(probes: Array, gain: float, strips: Array) -> None:
    lanes, scale = lanes_of(strips), gain / math.sqrt(probes[0].size)
    for k in range(len(probes)):
        for i in range(probes.shape[1]):
            row, strip, lane = probes[k, i], strips[k, i // lanes], i % lanes
            for j in range(row.size):
                strip[j, 0, lane], strip[j, 1, lane] = scale * row[j].real, scale * row[j].imag


@jit
def collect(sums: Array, gain: float, probes: Array) -> None:
    """The adjoint of `lay_out`. It adds to `probes`."""
    lanes, scale = lanes_of(sums), gain / math.sqrt(probes[0].size)
    for k in range(len(probes)):
        for i in range(probes.shape[1]):
            row, strip, lane = probes[k, i], sums[k, i // lanes], i % lanes
            for j in range(row.size):
                row[j] += complex(scale * strip[j, 0, lane], scale * strip[j, 1, lane])


@kernel
def _propagate(plan: Plan, transfer: Array, panel: Array, spare: Array, back: bool) -> None:
    """Along one axis, to the detector or `back`. Both propagators act on rows and columns apart."""
    transform(plan, panel, spare, back and not transfer.size)
    if transfer.size:
        lanes = lanes_of(panel)
        for k in range(len(transfer)):
            factor = pair(same(panel, transfer[k, 0]), same(panel, -transfer[k, 1] if back else transfer[k, 1]))
            store_pair(panel, panel[lanes:], 2 * k * lanes, load_pair(panel, panel[lanes:], 2 * k * lanes) * factor)
        transform(plan, panel, spare, True)


@kernel
def _illuminate(scan: Scan, field: Array, start: int, probe: Array, panel: Array) -> None:
    lanes, stride = lanes_of(panel), field.shape[2]
    for j in range(len(scan.along.roots)):
        lit = load_pair(field[0], field[1], start + j * stride) * load_pair(probe[0, 0], probe[0, 1], 2 * j * lanes)
        store_pair(panel, panel[lanes:], 2 * j * lanes, lit)


@kernel
def _conjugate_products(
    panel: Array, count: int, other: Array, at: int, step: int, sums: Array, place: int, stride: int, adds: bool
) -> None:
    """`other` and `sums` have their two parts along the first axis."""
    lanes = lanes_of(panel)
    for j in range(count):
        term = load_pair(panel, panel[lanes:], 2 * j * lanes) * conjugate(load_pair(other[0], other[1], at + j * step))
        here = place + j * stride
        store_pair(sums[0], sums[1], here, load_pair(sums[0], sums[1], here) + term if adds else term)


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
def _compare(scan: Scan, panels: Array, measured: Measured, start: int, count: int) -> float:
    """Replace each mode's predictions by the loss's slope, and return their cost."""
    panel = panels[0]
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
        at = scan.down.shuffled[k]
        z = load_pair(re, im, at)
        weight = load_first(weights, first_weight + k * width, count, panel) if weights.size else one
        square = real(z) * real(z) + imaginary(z) * imaginary(z)
        for m in range(1, len(panels)):
            other = load_pair(re, im, at + m * panel.size)
            square = square + real(other) * real(other) + imaginary(other) * imaginary(other)
        if are_intensities:
            weighted = weight * (square - target)
            ratio, cost = weighted + weighted, cost + weighted * (square - target)
        else:
            inverse = inverse_root(larger(square, least))
            modulus = square * inverse
            weighted = weight * (modulus - target)
            ratio = weighted / larger(modulus + same(panel, beta) * target, least) if beta else weighted * inverse
            cost = cost + (modulus - target) * (ratio * modulus if beta else weighted)
        store_pair(re, im, at, z * ratio)
        for m in range(1, len(panels)):
            store_pair(re, im, at + m * panel.size, load_pair(re, im, at + m * panel.size) * ratio)
    return 0.5 * across(cost)


@kernel
def _frame(
    part: int,
    frame: int,
    scan: Scan,
    measured: Measured,
    field: Array,
    sums: Array,
    corner: int,
    z: Array2D,
    mode: Mode,
) -> float:
    """From the window at `corner` of `field` to its cost, and to its gradient at the same place of `sums`."""
    modes, count, lanes, width = scan.geometry.modes, scan.probes.shape[1], lanes_of(field), len(scan.along.roots)
    strips, panels, spare = scan.work[part], scan.work[part, modes * count : -1], scan.work[part, -1]
    probes, (along, down), cost = scan.probes[frame * modes % len(scan.probes) :], scan.transfer, 0.0
    for s in range(0 if mode == Mode.ADJOINT else count):
        for m in range(modes):
            _illuminate(scan, field, corner + s * lanes, probes[m, s], strips[m * count + s])
            _propagate(scan.along, along, strips[m * count + s], spare, False)
    for column in range(0, width, lanes):
        start, places = frame * len(scan.down.roots) * width + column, scan.along.shuffled[column:]
        for m in range(0 if mode == Mode.ADJOINT else modes):
            turn(strips[m * count : (m + 1) * count], places, panels[m], scan.down, False)
            _propagate(scan.down, down, panels[m], spare, False)
        if mode in (Mode.FORWARD, Mode.ADJOINT):
            _exchange(scan, panels[0], z, start, width - column, mode == Mode.ADJOINT)
        else:
            cost += _compare(scan, panels, measured, start, width - column)
        for m in range(0 if mode in (Mode.FORWARD, Mode.COST) else modes):
            _propagate(scan.down, down, panels[m], spare, True)
            turn(strips[m * count : (m + 1) * count], places, panels[m], scan.down, True)
    for s in range(0 if mode in (Mode.FORWARD, Mode.COST) else count):
        at, row, stride = corner + s * lanes, 2 * lanes, field.shape[2]
        for m in range(modes):
            strip = strips[m * count + s]
            _propagate(scan.along, along, strip, spare, True)
            if scan.sums.probes.size:
                _conjugate_products(strip, width, field, at, stride, scan.sums.probes[part, m, s, 0], 0, row, True)
        for m in range(modes):
            adds = m > 0 or not scan.margin
            _conjugate_products(strips[m * count + s], width, probes[m, s, 0], 0, row, sums, at, stride, adds)
    return cost


@kernel
def _frames(
    part: int, parts: int, scan: Scan, measured: Measured, fields: Array, z: Array2D, mode: Mode, costs: Vector
) -> None:
    field, sums, work, line = fields[parts], fields[part], scan.work[part], scan.work[part, -1]
    (window, slopes), (down, along) = (
        (scan.windows[part, 0], scan.windows[part, 1]),
        (scan.taps[part, 0], scan.taps[part, 1]),
    )
    size = rows, columns = len(scan.down.roots), len(scan.along.roots)
    lanes, stride, cost = lanes_of(fields), fields.shape[3], 0.0
    # Nothing else clears the padding, where an earlier pass may have left NaN.
    for s in range(len(work) - 1):
        fill(work[s, 2 * lanes * (columns if s < len(work) - 1 - scan.geometry.modes else rows) :], 0.0)
    first, last = share(len(scan.corners), part, parts)
    for frame in range(first, last):
        top, left = int(scan.corners[frame, 0]), int(scan.corners[frame, 1])
        corner, inner = left * stride + top, TAPS * window.shape[2] + lanes
        start = corner - BEFORE * (stride + 1)
        if scan.margin:
            write_taps(scan.corners[frame, 0] - top, down)
            write_taps(scan.corners[frame, 1] - left, along)
            resample(field, start, window, inner, size, (down[WEIGHTS], along[WEIGHTS]), line, False)
        # The gradient takes the place of an interpolated window, whose margins stay zero.
        source, target, at = (window, window, inner) if scan.margin else (field, sums, corner)
        cost += _frame(part, frame, scan, measured, source, target, at, z, mode)
        if not scan.margin or mode in (Mode.FORWARD, Mode.COST):
            continue
        wider, outer = (rows + TAPS - 1, columns + TAPS - 1), inner - (TAPS - 1) * (window.shape[2] + 1)
        resample(window, outer, sums, start, wider, (down[REVERSED], along[REVERSED]), line, True)
        for axis in range(2 if scan.sums.corners.size else 0):
            taps = (down[WEIGHTS], along[SLOPES]) if axis else (down[SLOPES], along[WEIGHTS])
            resample(field, start, slopes, inner, size, taps, line, False)
            scan.sums.corners[frame, axis] = _inner_product(slopes, window)
    costs[part] = cost


@kernel
def _inner_product(a: Array, b: Array) -> float:
    total = same(a, 0.0)
    for at in range(0, a.size, lanes_of(a)):
        total = total + load(a, at) * load(b, at)
    return across(total)


@kernel
def extent(scan: Scan) -> tuple[int, int]:
    """The shape of the object with its margins."""
    return scan.geometry.height + 2 * scan.margin, scan.geometry.width + 2 * scan.margin


@kernel
def _transpose(part: int, parts: int, scan: Scan, x: Vector, fields: Array, places: Array, back: bool) -> None:
    """Between `x` and the last of `fields`, or `back` from the sum of the others, a square of lanes at a time."""
    (height, width), count, lanes = extent(scan), scan.geometry.channels, lanes_of(fields)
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
def _pass(scan: Scan, measured: Measured, x: Vector, z: Array2D, mode: Mode, costs: Vector, result: Vector) -> None:
    parts, lanes, (height, width), count = len(scan.work), lanes_of(scan.work), extent(scan), scan.geometry.channels
    # An odd number of lines apart, columns keep out of each other's cache sets.
    shape = parts + 1, 2, width + lanes, (height // lanes + 2 | 1) * lanes
    memory = pages.zeros(shape[0] * shape[1] * shape[2] * shape[3] + lanes, scan.work.dtype)
    fields = aligned(memory).reshape(shape)
    places = np.array([i % count * fields[0, 0].size + i // count * fields.shape[3] for i in range(lanes)])
    if mode != Mode.ADJOINT:
        spread(_transpose, parts, (scan, x, fields, places, False))
    fill(scan.sums.probes.reshape(-1), 0.0)
    spread(_frames, parts, (scan, measured, fields, z, mode, costs))
    if result.size:
        spread(_transpose, parts, (scan, result, fields, places, True))
