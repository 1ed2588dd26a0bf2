"""Richardson and Lucy's back-projection `Hᵀ(ω y / (H x + background))`, in float32, with the ratio between the FFTs.

Only the planes and strips of columns that hold a measurement are brought back from the Fourier domain.
"""

from typing import NamedTuple, cast

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import aligned_empty, lanes_of, larger, load, prefetch, same, store
from benchmark_utils.compiler.threads import share, spread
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
from benchmark_utils.problem import Problem


class _Detector(NamedTuple):
    # `ω y` in the ranges `planes` and `strips`, laid out as a plane's strips are.
    counts: Array
    planes: tuple[int, int]
    strips: tuple[int, int]
    background: float


@kernel
def _lay_out(part: int, parts: int, volume: Volume, detector: _Detector, counts: Array) -> None:
    plane, (first, last) = own_plane(volume, part), detector.strips
    for z in range(*share(len(detector.counts), part, parts)):
        copy_rows(plane, counts[detector.planes[0] + z], first, last, False)
        for strip in range(first, last):
            assign(detector.counts[z, strip - first], plane.strips[strip])


@kernel
def _divide(part: int, parts: int, volume: Volume, detector: _Detector) -> None:
    plane, (first, last), like = own_plane(volume, part), detector.strips, detector.counts
    background, least, tiny = same(like, detector.background), same(like, 1 / LARGEST_RATIO), same(like, 1e-37)
    for z in range(*share(len(detector.counts), part, parts)):
        transform_rows(plane, volume.spectra[detector.planes[0] + z], True)
        for strip, light in enumerate(plane.strips):
            if not first <= strip < last:
                fill(light, 0.0)
                continue
            counts = detector.counts[z, strip - first]
            transform(plane.down, light, plane.work[0, 0], True)
            for at in range(0, counts.size, lanes_of(like)):
                y = load(counts, at)
                prefetch(counts, at + counts.size)
                store(light, at, y / larger(load(light, at) + background, least * y + tiny))
            transform(plane.down, light, plane.work[0, 0], False)
        transform_rows(plane, volume.spectra[detector.planes[0] + z], False)


@jit
def _measure(volume: Volume, detector: _Detector, counts: Array) -> None:
    spread(_lay_out, len(volume.strips), (volume, detector, counts))


@jit
def _back_project(volume: Volume, response: Array, detector: _Detector, x: Array, out: Array) -> None:
    parts, every = len(volume.strips), (0, len(volume.spectra))
    spread(each_plane, parts, (volume, x, False))
    spread(along_depth, parts, (volume, response, Mode.FORWARD, every, detector.planes))
    spread(_divide, parts, (volume, detector))
    spread(along_depth, parts, (volume, response, Mode.ADJOINT, detector.planes, every))
    spread(each_plane, parts, (volume, out, True))


class Photons:
    """The data term of a blur under the loss `counts`. Its gradient is `sensitivity`, or `Hᵀω`, less the back-projection."""

    def __init__(self, problem: Problem) -> None:
        design, self._ledger = cast(Blur, problem.design), problem.ledger
        shape = (1, *design.shape)[-3:]
        self._volume, self._response = volume, response = transformed(design.psf, shape, np.float32)
        self.sensitivity = self.filled(1.0 if problem.weights is None else problem.weights)

        row = 128 // response.itemsize
        (front, behind), _, (left, right) = [(0, 0), *design.margins][-3:]
        planes, strips = (front, shape[0] - behind), (left // row, -(-(shape[2] - right) // row))
        counts = aligned_empty((planes[1] - front, strips[1] - strips[0], shape[1] * row), np.float32)
        self._detector = _Detector(counts, planes, strips, problem.loss.fields["background"])
        weighted = np.multiply(self.sensitivity, problem.loss.targets[0], dtype=np.float32)
        _measure(volume, self._detector, weighted.reshape(shape[0], -1))
        filter_stack(volume, self.sensitivity, self.sensitivity, response, Mode.ADJOINT)
        self._ledger[0] += 1

    def filled(self, values: Array | float) -> Array:
        """A new flat stack."""
        plane = self._volume.plane
        result = aligned_empty((len(self._volume.spectra) * len(plane.down.roots) * len(plane.along.roots),), np.float32)
        result[:] = values
        return result

    def back_project(self, x: Array, out: Array) -> None:
        _back_project(self._volume, self._response, self._detector, x, out)
        self._ledger[0] += 2
