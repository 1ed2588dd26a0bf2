"""Filtering a real image in the Fourier domain, in float32 or float64.

Two lines of a row are one position of a panel, so a strip of columns is transformed as it lies. A few
frequencies of every strip at a time are then turned into a panel along the rows, filtered, and turned back.
"""

import enum
import math
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.addresses import call_at, entry_point, holds_entry
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import (
    REGISTER,
    aligned_empty,
    aligned_zeros,
    conjugate,
    imaginary,
    lanes_of,
    larger,
    load,
    load_first,
    load_pair,
    over_i,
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
from benchmark_utils.fourier.panels import Plan, plan_for, transform
from benchmark_utils.linalg.vectors import fill


class _Mode(enum.IntEnum):
    FORWARD = 0
    ADJOINT = 1
    SOLVE = 2
    KEEP = 3
    # From the blur's spectrum in `data`, to the `data` and `power` of the normal equations.
    POSE = 4


@holds_entry
class Plane(NamedTuple):
    """The plans for an image's two axes, a panel for each strip of columns, and two more for each part."""

    entry: int
    down: Plan
    along: Plan
    strips: Array
    work: Array


def plane_for(shape: tuple[int, ...], dtype: Any) -> Plane:
    (height, width), row = shape, 2 * REGISTER // np.dtype(dtype).itemsize
    down = plan_for(height, dtype)
    along = down if width == height else plan_for(width, dtype)
    parts = count_parts(16.0 * height * width / row, min(height, width) // row)
    # One position more keeps the strips out of each other's cache sets.
    strips = aligned_empty((along.natural.size // row, (height + 1) * row), dtype)
    work = aligned_zeros((parts, 2, (max(height, along.natural.size) + 1) * row), dtype)

    def example() -> tuple[Any, ...]:
        flat, spectra = strips[0], work[None]
        return Plane(0, down, along, strips, work), flat, flat, spectra, _unused(spectra), _Mode.KEEP

    return Plane(entry_point(_through, dtype, example), down, along, strips, work)


@kernel
def copy_rows(plane: Plane, image: Array, first: int, last: int, back: bool) -> None:
    lanes, width, strips = lanes_of(plane.strips), len(plane.along.roots), plane.strips
    for i in range(len(plane.down.roots)):
        for line in range(2 * first, 2 * last):
            pixel, place = i * width + line * lanes, line // 2 * strips.shape[1] + (2 * i + line % 2) * lanes
            # The rows are too far apart for the processor to see the next ones coming.
            prefetch(image, pixel + 12 * width)
            if back:
                store_first(image, pixel, width - line * lanes, load(strips, place))
            else:
                store(strips, place, load_first(image, pixel, width - line * lanes, strips))


@kernel
def transform_columns(part: int, parts: int, plane: Plane, image: Array, back: bool) -> None:
    first, last = share(len(plane.strips), part, parts)
    if not back:
        copy_rows(plane, image, first, last, False)
    for strip in range(first, last):
        transform(plane.down, plane.strips[strip], plane.work[part, 0], back)
    if back:
        copy_rows(plane, image, first, last, True)


@kernel
def gather(plane: Plane, band: int, panel: Array, tile: Array) -> None:
    """Part the two real columns of each lane, for one band of frequencies, and transform along the rows."""
    lanes, height, rows = lanes_of(panel), len(plane.down.roots), plane.along.natural
    count, square = min(lanes, height // 2 + 1 - band * lanes), 2 * lanes * lanes
    fill(tile[: 2 * square], 0.0)
    for s in range(len(plane.strips)):
        re, im = plane.strips[s], plane.strips[s, lanes:]
        for j in range(count):
            k = band * lanes + j
            value = load_pair(re, im, plane.down.shuffled[k])
            mirror = conjugate(load_pair(re, im, plane.down.shuffled[height - k if k else 0]))
            store_pair(tile, tile[lanes:], rows[j], value + mirror)
            store_pair(tile, tile[lanes:], square + rows[j], over_i(value - mirror))
        for quarter in range(4):
            start = quarter // 2 * square + quarter % 2 * lanes
            transpose(tile, start, rows, panel, 2 * s * square + start, rows)
    transform(plane.along, panel, tile, False)


@kernel
def scatter(plane: Plane, band: int, panel: Array, tile: Array) -> None:
    """Undo `gather`."""
    lanes, height, rows = lanes_of(panel), len(plane.down.roots), plane.along.natural
    count, square = min(lanes, height // 2 + 1 - band * lanes), 2 * lanes * lanes
    transform(plane.along, panel, tile, True)
    fill(panel[len(plane.along.roots) * 2 * lanes : rows.size * 2 * lanes], 0.0)
    for s in range(len(plane.strips)):
        re, im = plane.strips[s], plane.strips[s, lanes:]
        for quarter in range(4):
            start = quarter // 2 * square + quarter % 2 * lanes
            transpose(panel, 2 * s * square + start, rows, tile, start, rows)
        for j in range(count):
            k = band * lanes + j
            left, right = load_pair(tile, tile[lanes:], rows[j]), load_pair(tile, tile[lanes:], square + rows[j])
            store_pair(re, im, plane.down.shuffled[height - k if k else 0], conjugate(left + over_i(right)))
            store_pair(re, im, plane.down.shuffled[k], left - over_i(right))


class Spectra(NamedTuple):
    """The spectra of the equations `(HᵀH + rho S) x = source + data`. All but `data` are real.

    That of `S` is `stencil`, which has one band, plus `levels`, which has one position for each band.
    """

    data: Array
    power: Array
    stencil: Array
    levels: Array
    rho: float


@jit
def _unused(like: Array) -> Spectra:
    return Spectra(like, like, like, like, 0.0)


@kernel
def divide(panel: Array, data: Array, normal: Spectra, band: int, scale: float) -> None:
    """Solve the equations on one band, which `data` starts with."""
    (_, power, stencil, levels, rho), lanes = normal, lanes_of(panel)
    # This keeps the solution finite where the blur and the stencil both vanish.
    least = same(panel, np.finfo(panel.dtype).eps ** 2 * (1e4 * power[0, 0, 0, 0] + rho) + 1e-37)
    half, weight, level = same(panel, 0.5), same(panel, rho), load(levels, band * lanes)
    start = band * power[0].size
    for at in range(0, power[0].size, lanes):
        value = load_pair(panel, panel[lanes:], 2 * at) * half + load_pair(data, data[lanes:], 2 * at)
        divisor = load(power, start + at) + weight * (load(stencil, at) + level)
        store_pair(panel, panel[lanes:], 2 * at, value * (same(panel, scale) / larger(divisor, least)))


@kernel
def _rows(part: int, parts: int, plane: Plane, response: Array, normal: Spectra, mode: _Mode) -> None:
    lanes, width = lanes_of(plane.strips), len(plane.along.roots)
    panel, tile, scale = plane.work[part, 0], plane.work[part, 1], 1.0 / (width * len(plane.down.roots))
    factor = same(panel, 0.5 if mode in (_Mode.KEEP, _Mode.POSE) else 0.5 * scale)
    sign = same(panel, 1.0 if mode == _Mode.FORWARD else -1.0)
    first, last = share(len(response), part, parts)
    for band in range(first, last):
        gather(plane, band, panel, tile)
        if mode == _Mode.SOLVE:
            divide(panel, normal.data[band, 0, 0], normal, band, scale)
        for at in range(0, 0 if mode == _Mode.SOLVE else 2 * width * lanes, 2 * lanes):
            value, stored = load_pair(panel, panel[lanes:], at) * factor, 2 * band * width * lanes + at
            if mode != _Mode.KEEP:
                re, im = load(response, stored), load(response, stored + lanes) * sign
                value = value * pair(re, im)
                if mode == _Mode.POSE:
                    store(normal.power, stored // 2, re * re + im * im)
            if mode in (_Mode.KEEP, _Mode.POSE):
                store(response, stored, real(value))
                store(response, stored + lanes, imaginary(value))
            else:
                store_pair(panel, panel[lanes:], at, value)
        if mode not in (_Mode.KEEP, _Mode.POSE):
            scatter(plane, band, panel, tile)


@jit
def _through(plane: Plane, source: Array, target: Array, response: Array, normal: Spectra, mode: _Mode) -> None:
    spread(transform_columns, len(plane.work), (plane, source, False))
    spread(_rows, len(plane.work), (plane, response, normal, mode))
    if mode not in (_Mode.KEEP, _Mode.POSE):
        spread(transform_columns, len(plane.work), (plane, target, True))


@jit
def filter_image(plane: Plane, source: Array, target: Array, response: Array, is_adjoint: bool) -> None:
    """Blur a flat image, given the `spectrum` of the blur."""
    mode = _Mode.ADJOINT if is_adjoint else _Mode.FORWARD
    call_at(plane.entry, (plane, source, target, response, _unused(response), mode))


@jit
def solve_image(plane: Plane, source: Array, target: Array, normal: Spectra) -> None:
    call_at(plane.entry, (plane, source, target, normal.power, normal, _Mode.SOLVE))


def spectrum_shape(plane: Plane, parts: int = 2) -> tuple[int, int, int, int]:
    """Bands of frequencies down, shuffled ones along, real and imaginary parts, and the frequencies of a band."""
    lanes = REGISTER // plane.strips.itemsize
    return len(plane.down.roots) // 2 // lanes + 1, len(plane.along.roots), parts, lanes


@jit
def write_spectrum(plane: Plane, image: Array, result: Array) -> None:
    call_at(plane.entry, (plane, image, image, result, _unused(result), _Mode.KEEP))


@jit
def pose_deblurring(plane: Plane, observed: Array, normal: Spectra) -> None:
    """Fill in `data`, which come with the blur's spectrum, and `power`."""
    call_at(plane.entry, (plane, observed, observed, normal.data, normal, _Mode.POSE))


@jit
def write_laplacian(plane: Plane, normal: Spectra) -> None:
    """Fill in `stencil` and `levels`, for periodic differences along both axes."""
    levels, (cosines, sines) = normal.levels.reshape(-1), plane.along.roots.T
    for k in range(levels.size):
        levels[k] = (2.0 * math.sin(math.pi * k / len(plane.down.roots))) ** 2
    for k in range(len(cosines)):
        store(normal.stencil, plane.along.shuffled[k] // 2, same(levels, (1.0 - cosines[k]) ** 2 + sines[k] ** 2))
