"""ADMM's split `v = H x` of a picture's weighted squared loss, and the linear solve that gives both `x` and `H x`."""

from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import (
    aligned_empty,
    aligned_together,
    aligned_zeros,
    conjugate,
    lanes_of,
    load_pair,
    same,
    store_pair,
)
from benchmark_utils.compiler.threads import pieces, share, spread
from benchmark_utils.fourier.images import Plane, Spectra, divide, gather, scatter, transform_columns
from benchmark_utils.operators.blur.tv_sweep import Step


class LossSplit(NamedTuple):
    """The arrays have a flat row for each colour. The split's state is `rest + relaxation * light`."""

    plane: Plane
    observed: Array
    weights: Array
    # `H x`, or during an iteration its pull.
    light: Array
    rest: Array


def loss_split_for(weights: Array, plane: Plane) -> LossSplit:
    dtype = plane.strips.dtype
    own = plane._replace(strips=aligned_empty(plane.strips.shape, dtype), work=aligned_zeros(plane.work.shape, dtype))
    split = LossSplit(own, *aligned_together([weights.shape] * 4, dtype))
    split.weights[:], split.rest[:] = weights, 0
    return split


@jit
def write_power(normal: Spectra) -> None:
    """From the blur's spectrum in `data`."""
    gains, power = normal.data.reshape(-1, 2, normal.data.shape[3]), normal.power.reshape(-1, normal.data.shape[3])
    for i, lane in np.ndindex(power.shape):
        power[i, lane] = gains[i, 0, lane] ** 2 + gains[i, 1, lane] ** 2


@kernel
def _update(part: int, parts: int, images: tuple[Array, ...], step: Step, earlier_mu: float, mu: float) -> None:
    """Leave `v - multiplier / mu` in `light`."""
    (observed, weights, light, rest), number = pieces(images, part, parts), images[0].dtype.type
    relaxation, left_over = number(step.relaxation), number(1.0 - step.next_relaxation)
    earlier, stretch = number(earlier_mu), number(earlier_mu / mu)
    for i in range(light.size):
        state = rest[i] + relaxation * light[i]
        cut = (state - observed[i]) * weights[i] / (weights[i] + earlier)
        rest[i], light[i] = left_over * (state - cut) + stretch * cut, state - cut - stretch * cut


@kernel
def _times(target: Array, source: Array, response: Array, factor: float, is_adjoint: bool) -> None:
    lanes, flat = lanes_of(target), response[0, 0]
    for at in range(0, response.size, 2 * lanes):
        gain = load_pair(flat, flat[lanes:], at) * same(target, factor)
        value = load_pair(source, source[lanes:], at) * (conjugate(gain) if is_adjoint else gain)
        store_pair(target, target[lanes:], at, value)


@kernel
def _rows(part: int, parts: int, plane: Plane, other: Plane, normal: Spectra) -> None:
    image, light, tile = plane.work[part, 0], other.work[part, 0], plane.work[part, 1]
    for band in range(*share(len(normal.power), part, parts)):
        gather(other, band, light, tile)
        _times(light, light, normal.data[band], 0.5, True)
        gather(plane, band, image, tile)
        divide(image, light, normal, band, 1.0 / (len(plane.along.roots) * len(plane.down.roots)))
        _times(light, image, normal.data[band], 1.0, False)
        scatter(plane, band, image, tile)
        scatter(other, band, light, tile)


@jit
def solve_split(
    plane: Plane, image: Array, split: LossSplit, c: int, normal: Spectra, step: Step, earlier_mu: float, mu: float
) -> None:
    """Update colour `c` of the split. `image` comes as the penalty's pull, and leaves as `x`."""
    parts, light = len(plane.work), split.light[c]
    spread(_update, parts, ((split.observed[c], split.weights[c], light, split.rest[c]), step, earlier_mu, mu))
    spread(transform_columns, parts, (split.plane, light, False))
    spread(transform_columns, parts, (plane, image, False))
    spread(_rows, parts, (plane, split.plane, normal))
    spread(transform_columns, parts, (split.plane, light, True))
    spread(transform_columns, parts, (plane, image, True))
