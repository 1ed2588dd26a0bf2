"""Refining a measured probe together with the object: before the race fixes it, or on a patch of the scan."""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, as_vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.vectors import add_to, dot
from benchmark_utils.losses import Amplitude
from benchmark_utils.operators.scan import Ptychography, floored
from benchmark_utils.operators.scan.frames import NO_DATA, Mode, probe_gradient, scan_for, sweep
from benchmark_utils.operators.scan.recorded import Recorded, spot_width
from benchmark_utils.penalties.norms import L2
from benchmark_utils.problem import Problem

_STEP = 0.6
_PATCH = 36


class JointFit(NamedTuple):
    probe: Array
    x: Array
    # That of the point which the last step started from.
    cost: float


def calibrated(scan: Recorded, iterations: int) -> Recorded:
    probe = _tilted_like(joint_fit(scan, iterations).probe, scan.design)
    return scan._replace(design=dataclasses.replace(scan.design, probe=probe))


def joint_fit(scan: Recorded, iterations: int) -> JointFit:
    return next(itertools.islice(joint_steps(scan), iterations, None))


def joint_steps(scan: Recorded) -> Iterator[JointFit]:
    """Scale the probe to the frames' mean energy, then take accelerated steps on it and on the object."""
    design, amplitudes, weights = scan
    measured = NO_DATA._replace(singles=amplitudes.reshape(-1), weights=np.empty(0) if weights is None else weights)
    # Steps are divided by the illumination, which bounds the curvature only for weights of at most one.
    step = _STEP / measured.weights.max(initial=0.0 if measured.weights.size else 1.0)
    x = earlier_x = np.ones(design.shape, complex)
    probe = earlier_probe = design.probe * _gain(scan)
    yield JointFit(probe, x, math.inf)
    for k in itertools.count():
        momentum = k / (k + 3)
        ahead = dataclasses.replace(design, probe=probe + momentum * (probe - earlier_probe))
        y, earlier_x, earlier_probe = x + momentum * (x - earlier_x), x, probe
        passes = scan_for(ahead.geometry, np.float32)
        cost, gradient = sweep(passes, measured, as_vector(y), np.empty((0, 0)), Mode.BOTH_GRADIENTS)
        x = y - step * (gradient.view(complex).reshape(x.shape) / floored(ahead.illumination()))
        light = _windows(np.abs(y) ** 2, design.corners, *probe.shape)
        probe = ahead.probe - step * (probe_gradient(passes) / floored(light))
        yield JointFit(probe, x, cost)


def patch_of(scan: Recorded) -> Recorded:
    """A few dozen overlapping frames, around the one that the object changes most. They are quick to fit."""
    corners, mean, masks = scan.design.corners, scan.amplitudes.mean(axis=0), scan.masks()
    # The product with the frame passes over those that are dark or masked.
    changes = [np.sum(masks[j % len(masks)] * frame * np.abs(frame - mean)) for j, frame in enumerate(scan.amplitudes)]
    distances = np.hypot(*(corners - corners[np.argmax(changes)]).T)
    # A dense scan is thinned, so that the patch is still wider than the spot.
    stride = max(np.sum(distances < spot_width(scan.design.probe)) // _PATCH, 1)
    patch = scan.only(np.argsort(distances, kind="stable")[::stride][:_PATCH])
    return placed(patch, patch.design.probe, patch.design.corners)


def placed(scan: Recorded, probe: Array, corners: Array) -> Recorded:
    """The same frames under this probe at these corners, on an object that just holds them."""
    corners = np.ascontiguousarray(corners - corners.min(axis=0))
    height, width = corners.max(axis=0) + probe.shape
    return scan._replace(design=Ptychography(probe, corners, (int(height), int(width))))


def _tilted_like(probe: Array, design: Ptychography) -> Array:
    """No frame can tell a phase ramp on the object from one on the probe, which takes up the object's mean slope.

    Hand that back, unless it is too steep to be the object's: the given probe then points the wrong way.
    """
    now, given = ([np.sum(beam * np.roll(beam, 1, axis).conj()) for axis in (0, 1)] for beam in (probe, design.probe))
    slopes = np.angle(given * np.conj(now))
    if np.abs(slopes * design.shape).max() > np.pi / 2:
        return probe
    rows, columns = (slope * (np.arange(side) - side // 2) for slope, side in zip(slopes, probe.shape, strict=True))
    return probe * np.exp(1j * (rows[:, None] + columns))


def _gain(scan: Recorded) -> float:
    """A detector's blind pixels are left out of both energies."""
    energy = np.mean([np.square(frame, dtype=float).sum() for frame in scan.amplitudes])
    seen = (scan.masks() > 0).mean(axis=0) * np.abs(np.fft.fft2(scan.design.probe, norm="ortho")) ** 2
    return math.sqrt(energy / seen.sum())


def scale_to_fit(design: Ptychography, image: Array, loss: Amplitude, weights: Array | None) -> float:
    """The probe's scale is arbitrary, so an object is known only up to this factor, which gives the measured energy."""
    f, x = Problem(design, loss, L2(), 1.0, 0.0, np.zeros(design.size), weights).prepare(), as_vector(image + 0j)
    return math.sqrt(2 * f.value(f.x0) / (dot(x, f.gram_times(x)) or 1.0))


@jit
def _windows(image: Array2D, corners: Array, height: int, width: int) -> Array2D:
    """The sum of the image's windows."""
    result = np.zeros((height, width))
    for top, left in corners:
        for i in range(height):
            add_to(result[i], 1.0, image[top + i, left:])
    return result
