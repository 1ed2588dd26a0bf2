"""Forward differences on a flat array with any axes. A link joins a pixel to the next one along an axis."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchmark_utils.axes import SPACE, Axis
from benchmark_utils.compiler import pages
from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.linalg.moduli import inner_products
from benchmark_utils.linalg.vectors import add_to, assign, fill

# The numbers in the widest register of any processor, since a grid may be sent to another machine.
PADDING = 16


class Grid(NamedTuple):
    """The lengths of its tuples are part of its type, so loops over axes and channels are unrolled."""

    pixels: int
    # The numbers of one pixel are adjacent, and are counted here: its colours, or its real and imaginary parts.
    channels: tuple[int, ...]
    # For each linked axis, last first: its length, the pixels from one entry to the next, and a difference's factor.
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    gains: tuple[float, ...]
    # A row for each linked axis, in whole registers, with a one for each pixel that has a link along it.
    links: Array
    # An upper bound on the squared norm of the differences.
    bound: float
    isotropic: bool
    # The width of the Huber function; zero for the absolute value.
    huber: float


def make_grid(shape: tuple[int, ...], size: int, axes: Sequence[Axis] | None, isotropic: bool, huber: float) -> Grid:
    """For `size` real numbers. Differences are taken over the spacing, in units of the finest."""
    axes = axes or [SPACE] * len(shape)
    linked = [i for i, axis in enumerate(axes) if axis.kind != "channel"][::-1]
    shape, linked = shape[: linked[0] + 1], [i for i in linked if shape[i] > 1] or linked[:1]
    pixels, finest = math.prod(shape), min(axes[i].spacing for i in linked)
    links = np.zeros((len(linked), -(-pixels // PADDING) * PADDING), np.uint8)
    for row, i in zip(links, linked, strict=True):
        row[:pixels].reshape(shape).swapaxes(0, i)[:-1] = 1
    sizes, strides = tuple(int(shape[i]) for i in linked), tuple(int(math.prod(shape[i + 1 :])) for i in linked)
    gains, channels = tuple(finest / axes[i].spacing for i in linked), tuple(range(size // pixels))
    bound = 4 * math.hypot(*gains) ** 2
    return Grid(int(pixels), channels, sizes, strides, gains, links, bound, isotropic, float(huber))


@kernel
def _subtract_rolled(source: Vector, target: Vector, period: int, offset: int, gain: float, adding: bool) -> None:
    """`source[i + offset] - source[i]`, wrapping around within each `period`."""
    for start in range(0, source.size, period):
        row, out = source[start : start + period], target[start : start + period]
        for lo, hi, other in ((0, period - offset, offset), (period - offset, period, 0)):
            here, there, result = row[lo:hi], row[other:], out[lo:hi]
            for i in range(here.size):
                result[i] = (result[i] if adding else 0.0) + gain * (there[i] - here[i])


@jit
def periodic_differences(grid: Grid, x: Vector) -> Vector:
    """All differences along one axis, then along the next. Those that wrap around are not links, and cost nothing."""
    result = pages.empty(len(grid.sizes) * x.size)
    for d in range(len(grid.sizes)):
        step = len(grid.channels) * grid.strides[d]
        _subtract_rolled(x, result[d * x.size :], grid.sizes[d] * step, step, grid.gains[d], False)
    return result


@jit
def periodic_divergence(grid: Grid, u: Vector) -> Vector:
    """The adjoint of `periodic_differences`."""
    result = pages.empty(len(grid.channels) * grid.pixels)
    for d in range(len(grid.sizes)):
        row, step = u[d * result.size : (d + 1) * result.size], len(grid.channels) * grid.strides[d]
        _subtract_rolled(row, result, grid.sizes[d] * step, (grid.sizes[d] - 1) * step, grid.gains[d], d > 0)
    return result


@kernel
def keep_links(grid: Grid, values: Vector, otherwise: float) -> None:
    """Of a value for each periodic difference, replace those that wrap around."""
    for d in range(len(grid.sizes)):
        period = grid.sizes[d] * grid.strides[d]
        for end in range(d * grid.pixels + period, (d + 1) * grid.pixels + 1, period):
            fill(values[end - grid.strides[d] : end], otherwise)


@jit
def link_lengths(grid: Grid, u: Vector) -> Vector:
    """The length of each periodic difference, or if isotropic of all that its pixel has. Only links count."""
    lengths = inner_products(u, u, len(grid.channels))
    keep_links(grid, lengths, 0.0)
    own = lengths[: grid.pixels] if grid.isotropic else lengths
    for start in range(own.size, lengths.size, own.size):
        add_to(own, 1.0, lengths[start:])
    for i in range(own.size):
        own[i] = math.sqrt(own[i])
    for start in range(own.size, lengths.size, own.size):
        assign(lengths[start : start + own.size], own)
    return lengths
