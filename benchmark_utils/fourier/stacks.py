"""Filtering a real stack of planes in the Fourier domain, in float32 or float64.

Each thread transforms whole planes, which stay in its cache. Their spectra are then transformed along the depth,
filtered, and transformed back, a few positions at a time.
"""

import enum
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.addresses import call_at, entry_point, holds_entry
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import (
    aligned_empty,
    aligned_zeros,
    lanes_of,
    load,
    load_pair,
    pair,
    prefetch,
    same,
    store_pair,
)
from benchmark_utils.compiler.threads import available_threads, count_parts, share, spread
from benchmark_utils.fourier.images import (
    Plane,
    filter_image,
    gather,
    plane_for,
    scatter,
    spectrum_shape,
    transform_columns,
    write_spectrum,
)
from benchmark_utils.fourier.panels import Plan, plan_for, transform
from benchmark_utils.linalg.vectors import fill

# Neighbouring positions of a plane's spectrum that are fetched together.
_GROUP = 8


class Mode(enum.IntEnum):
    FORWARD = 0
    ADJOINT = 1
    # Write the spectrum into the response.
    KEEP = 2


@holds_entry
class Volume(NamedTuple):
    """For an image with two axes, `plane` does all the work, and the arrays are empty."""

    entry: int
    plane: Plane
    deep: Plan
    # For each plane, a panel for each band.
    spectra: Array
    # For each part: a plane's strips, and a group of panels along the depth with one to spare.
    strips: Array
    panels: Array


def volume_for(shape: tuple[int, ...], dtype: Any) -> Volume:
    plane = plane_for(shape[-2:], dtype)
    if len(shape) == 2:
        return Volume(plane.entry, plane, plane.down, *(plane.work[:0],) * 3)
    depth, (bands, _, _, lanes) = shape[0], spectrum_shape(plane)
    # Nothing is summed across parts, so their number does not change the result.
    parts, row = min(count_parts(float(np.prod(shape)), depth), available_threads()), 2 * lanes
    plane = plane._replace(work=aligned_zeros((parts, *plane.work.shape[1:]), dtype))
    arrays = (
        aligned_empty((depth, bands, plane.along.natural.size * row), dtype),
        aligned_empty((parts, *plane.strips.shape), dtype),
        aligned_empty((parts, _GROUP + 1, (depth + 1) * row), dtype),
    )
    volume, flat = Volume(0, plane, plan_for(depth, dtype), *arrays), plane.strips[0]
    entry = entry_point(_through, dtype, lambda: (volume, flat, flat, plane.work[None], Mode.KEEP))
    return volume._replace(entry=entry)


def empty_response(volume: Volume) -> Array:
    """Room for a spectrum. Its last two axes are the real and imaginary parts, and a register's lanes."""
    bands, width, _, lanes = spectrum_shape(volume.plane)
    panels = (bands * width, len(volume.spectra)) if volume.spectra.size else (bands, width)
    return aligned_empty((*panels, 2, lanes), volume.spectra.dtype)


@kernel
def own_plane(volume: Volume, part: int) -> Plane:
    entry, down, along, _, work = volume.plane
    return Plane(entry, down, along, volume.strips[part], work[part : part + 1])


@kernel
def transform_rows(plane: Plane, bands: Array, back: bool) -> None:
    """From the transformed columns of a plane to its spectrum, or back."""
    for band in range(len(bands)):
        if back:
            scatter(plane, band, bands[band], plane.work[0, 1])
        else:
            gather(plane, band, bands[band], plane.work[0, 1])


@kernel
def each_plane(part: int, parts: int, volume: Volume, stack: Array, back: bool) -> None:
    plane, pixels = own_plane(volume, part), stack.size // len(volume.spectra)
    for z in range(*share(len(volume.spectra), part, parts)):
        if not back:
            transform_columns(0, 1, plane, stack[z * pixels :], back)
        transform_rows(plane, volume.spectra[z], back)
        if back:
            transform_columns(0, 1, plane, stack[z * pixels :], back)


@kernel
def _move(spectra: Array, start: int, panels: Array, planes: tuple[int, int], back: bool) -> None:
    """Between some planes of the spectra, from the offset `start`, and a panel for each position."""
    lanes, step = lanes_of(panels), spectra[0].size
    flat, re, im = spectra[0, 0], panels[0], panels[0, lanes:]
    for z in range(*planes):
        for j in range(len(panels)):
            stored, own = z * step + start + 2 * lanes * j, j * panels.shape[1] + 2 * lanes * z
            if back:
                store_pair(flat, flat[lanes:], stored, load_pair(re, im, own))
            else:
                store_pair(re, im, own, load_pair(flat, flat[lanes:], stored))


@kernel
def _multiply(panel: Array, response: Array, scale: float, mode: Mode) -> None:
    lanes, flat = lanes_of(panel), response[0, 0]
    factor, sign = same(panel, scale), same(panel, 1.0 if mode == Mode.FORWARD else -1.0)
    for at in range(0, response.size, 2 * lanes):
        value = load_pair(panel, panel[lanes:], at) * factor
        if mode == Mode.KEEP:
            store_pair(flat, flat[lanes:], at, value)
        else:
            store_pair(panel, panel[lanes:], at, value * pair(load(flat, at), load(flat, at + lanes) * sign))
            prefetch(flat, at + response.size)
            prefetch(flat, at + response.size + lanes)


@kernel
def along_depth(
    part: int, parts: int, volume: Volume, response: Array, mode: Mode, given: tuple[int, int], wanted: tuple[int, int]
) -> None:
    """Filter the spectra. Planes outside the range `given` count as zeros, and only those `wanted` are written."""
    spectra, panels, row = volume.spectra, volume.panels[part], 2 * lanes_of(response)
    depth, height, width = len(spectra), len(volume.plane.down.roots), len(volume.plane.along.roots)
    # A plane's spectrum comes doubled.
    scale, groups = 0.5 if mode == Mode.KEEP else 0.5 / (depth * height * width), -(-width // _GROUP)
    for group in range(*share(spectra.shape[1] * groups, part, parts)):
        band, first = group // groups, group % groups * _GROUP
        start, count = band * spectra.shape[2] + first * row, min(_GROUP, width - first)
        _move(spectra, start, panels[:count], given, False)
        for j in range(count):
            for z in range(j * depth // count, (j + 1) * depth // count):
                for line in range(0, _GROUP * row, row // 2):
                    prefetch(spectra, z * spectra[0].size + start + count * row + line)
            fill(panels[j, : given[0] * row], 0.0)
            fill(panels[j, given[1] * row : depth * row], 0.0)
            transform(volume.deep, panels[j], panels[-1], False)
            _multiply(panels[j], response[band * width + first + j], scale, mode)
            if mode != Mode.KEEP:
                transform(volume.deep, panels[j], panels[-1], True)
        if mode != Mode.KEEP:
            _move(spectra, start, panels[:count], wanted, True)


@jit
def _through(volume: Volume, source: Array, target: Array, response: Array, mode: Mode) -> None:
    parts, planes = len(volume.strips), (0, len(volume.spectra))
    spread(each_plane, parts, (volume, source, False))
    spread(along_depth, parts, (volume, response, mode, planes, planes))
    if mode != Mode.KEEP:
        spread(each_plane, parts, (volume, target, True))


@jit
def filter_stack(volume: Volume, source: Array, target: Array, response: Array, mode: Mode) -> None:
    """Blur a flat stack or plane, given the blur's spectrum. The target may be the source."""
    if volume.spectra.size:
        call_at(volume.entry, (volume, source, target, response, mode))
    elif mode == Mode.KEEP:
        write_spectrum(volume.plane, source, response)
    else:
        filter_image(volume.plane, source, target, response, mode == Mode.ADJOINT)
