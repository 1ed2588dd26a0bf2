"""Richardson and Lucy's back-projection `Hᵀ(ω y / (H x + background))`, in float32, with the ratio between the FFTs.

Only the planes and strips of columns that hold a measurement are brought back from the Fourier domain.
"""

from typing import NamedTuple, cast

import numpy as np

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import SINGLES, aligned_empty, larger, load, prefetch, same, store
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.fourier.images import copy_rows
from benchmark_utils.fourier.panels import transform
from benchmark_utils.fourier.stacks import (
    Mode,
    Volume,
    along_depth,
    each_plane,
    filter_stack,
    own_plane,
    transform_rows,
)
from benchmark_utils.linalg.vectors import assign, fill
from benchmark_utils.losses import LARGEST_RATIO
from benchmark_utils.operators.blur import Blur
from benchmark_utils.operators.blur.filter import transformed
from benchmark_utils.operators.blur.scene import mean_level, typical_weight
from benchmark_utils.penalties.grid import make_grid
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.penalties.tv_prox import State, state_for
from benchmark_utils.problem import Problem


class Photons(NamedTuple):
    """The data term of a blur under the loss `counts`. Its gradient is the sensitivity less the back-projection."""

    volume: Volume
    response: Array
    # `Hᵀω`.
    sensitivity: Array
    # `ω y` in the ranges `planes` and `strips`, laid out as a plane's strips are.
    counts: Array
    planes: tuple[int, int]
    strips: tuple[int, int]
    background: float
    # A typical weight, and a typical count above the background.
    weight: float
    level: float
    parts: int
    ledger: Vector


def single(values: Array) -> Array:
    """A flat copy in float32."""
    result = aligned_empty((values.size,), np.float32)
    result[:] = values
    return result


def photons_of(problem: Problem) -> Photons:
    design, row = cast(Blur, problem.design), 2 * SINGLES
    (depth, height, width), ((front, behind), _, (left, right)) = (
        (1, *design.shape)[-3:],
        [(0, 0), *design.margins][-3:],
    )
    volume, response = transformed(design.psf, (depth, height, width), np.float32)
    weights = single(np.broadcast_to(1.0, design.size) if problem.weights is None else problem.weights)
    planes, strips = (front, depth - behind), (left // row, -(-(width - right) // row))
    counts = aligned_empty((depth - front - behind, strips[1] - strips[0], height * row), np.float32)
    background = problem.loss.fields["background"]
    # Every seventh row of the frame says enough.
    y, own = (design.in_view(values)[..., ::7, :] for values in (problem.loss.targets, weights))
    weight = typical_weight(own)
    level = mean_level(y, own, background) or float(problem.loss.targets.max()) or 1.0
    parts = count_parts(float(design.size), design.size)
    photons = Photons(
        volume, response, weights, counts, planes, strips, background, weight, level, parts, problem.ledger
    )
    _set_up(photons, problem.loss.targets[0])
    return photons


def prox_for(problem: Problem, photons: Photons) -> State:
    """Under `reg=0` only its arrays are used, so any grid serves."""
    penalty, design = problem.penalty.bare, problem.design
    grid = penalty.grid if isinstance(penalty, TV) else make_grid(design.shape, design.size, None, True, 0.0)
    return state_for(grid, 1e-3 * problem.reg * photons.level / photons.weight)


@kernel
def _lay_out(part: int, parts: int, photons: Photons, counts: Array) -> None:
    """`sensitivity` still holds the weights."""
    plane, (first, last) = own_plane(photons.volume, part), photons.strips
    pixels = counts.size // len(photons.volume.spectra)
    for z in range(*share(len(photons.counts), part, parts)):
        start = (photons.planes[0] + z) * pixels
        copy_rows(plane, photons.sensitivity[start:], first, last, False)
        for strip in range(first, last):
            assign(photons.counts[z, strip - first], plane.strips[strip])
        copy_rows(plane, counts[start:], first, last, False)
        for strip in range(first, last):
            weighted, y = photons.counts[z, strip - first], plane.strips[strip]
            for i in range(weighted.size):
                weighted[i] *= y[i]


@jit
def _set_up(photons: Photons, counts: Array) -> None:
    spread(_lay_out, len(photons.volume.strips), (photons, counts))
    filter_stack(photons.volume, photons.sensitivity, photons.sensitivity, photons.response, Mode.ADJOINT)
    photons.ledger[0] += 1


@kernel
def _divide(part: int, parts: int, photons: Photons) -> None:
    volume, (first, last), like = photons.volume, photons.strips, photons.counts
    background, least, tiny = same(like, photons.background), same(like, 1 / LARGEST_RATIO), same(like, 1e-37)
    plane = own_plane(volume, part)
    for z in range(*share(len(photons.counts), part, parts)):
        transform_rows(plane, volume.spectra[photons.planes[0] + z], True)
        for strip in range(len(plane.strips)):
            light = plane.strips[strip]
            if not first <= strip < last:
                fill(light, 0.0)
                continue
            counts = photons.counts[z, strip - first]
            transform(plane.down, light, plane.work[0, 0], True)
            for at in range(0, counts.size, SINGLES):
                y = load(counts, at)
                prefetch(counts, at + counts.size)
                store(light, at, y / larger(load(light, at) + background, least * y + tiny))
            transform(plane.down, light, plane.work[0, 0], False)
        transform_rows(plane, volume.spectra[photons.planes[0] + z], False)


@jit
def back_project(photons: Photons, x: Array, out: Array) -> None:
    volume, response, measured = photons.volume, photons.response, photons.planes
    parts, every = len(volume.strips), (0, len(volume.spectra))
    spread(each_plane, parts, (volume, x, False))
    spread(along_depth, parts, (volume, response, Mode.FORWARD, every, measured))
    spread(_divide, parts, (photons,))
    spread(along_depth, parts, (volume, response, Mode.ADJOINT, measured, every))
    spread(each_plane, parts, (volume, out, True))
    photons.ledger[0] += 2
