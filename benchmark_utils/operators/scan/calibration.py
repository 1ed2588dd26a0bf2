"""Fitting object and probe together off the clock: to refine a probe before the race fixes it, or on a patch."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array, as_vector
from benchmark_utils.linalg.vectors import dot
from benchmark_utils.losses import Amplitude
from benchmark_utils.methods.preconditioning import preconditioned
from benchmark_utils.operators.scan import Ptychography
from benchmark_utils.operators.scan.blind import BlindScan
from benchmark_utils.operators.scan.geometry import power_of
from benchmark_utils.operators.scan.numpy_form import NumpyScan
from benchmark_utils.operators.scan.recorded import Recorded, spot_width
from benchmark_utils.penalties.restricted import Restricted
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.problem import Problem

_PATCH = 36


class JointFit(NamedTuple):
    """`design` has the probe and the positions that were found."""

    design: Ptychography
    x: Array
    cost: float


def calibrated(scan: Recorded, iterations: int) -> Recorded:
    if not iterations:
        return scaled(scan)
    fit = next(joint_fits(scan, [iterations], lead=iterations // 2))
    return scan.under(_tilted_like(fit.design.probe, scan.design))


def joint_fit(scan: Recorded, iterations: int) -> JointFit:
    return next(joint_fits(scan, [iterations]))


def joint_fits(scan: Recorded, counts: Iterable[int], slope: float = 0.0, lead: int = 0) -> Iterator[JointFit]:
    """After each count of `PAPGM`'s iterations on the blind problem with no penalty. `slope` frees the positions.

    The object first takes `lead` iterations alone. Otherwise even an exact probe takes on some of its features.
    """
    scan, done = scaled(scan), 0
    design = BlindScan.of(scan.design, slope)
    start = design.start()
    if lead:
        alone = _unpenalised(scan, scan.design)
        start[: design.size] = next(itertools.islice(preconditioned(alone, alone.prepare(True), alone.x0), lead, None))
    f = (problem := _unpenalised(scan, design)).prepare(narrow=True)
    iterates = preconditioned(problem, f, start)
    for count in counts:
        x, done = next(itertools.islice(iterates, count - done - 1, None)), count
        image, modes, places = design.parts(x)
        found = dataclasses.replace(scan.design, probe=modes.reshape(design.probe.shape), places=places)
        yield JointFit(found, image, f.data_term(x)[0])


def patch_of(scan: Recorded) -> Recorded:
    """A few dozen overlapping frames, around the one that the object changes most. They are quick to fit."""
    corners, mean, masks = scan.design.corners, scan.amplitudes.mean(axis=0), scan.masks()
    # The product with the frame passes over those that are dark or masked.
    changes = [np.sum(masks[j % len(masks)] * frame * np.abs(frame - mean)) for j, frame in enumerate(scan.amplitudes)]
    distances = np.hypot(*(corners - corners[np.argmax(changes)]).T)
    # A dense scan is thinned, so that the patch is still wider than the spot.
    stride = max(np.sum(distances < spot_width(scan.design.probe)) // _PATCH, 1)
    patch = scan.only(np.argsort(distances, kind="stable")[::stride][:_PATCH])
    return patch.at(patch.design.corners)


def _tilted_like(probe: Array, design: Ptychography) -> Array:
    """No frame can tell a phase ramp on the object from one on the probe, which takes up the object's mean slope.

    Hand that back, unless it is too steep to be the object's: the given probe then points the wrong way.
    """
    lag = design.probe * probe.conj()
    slopes = np.angle([np.vdot(lag[:-1], lag[1:]), np.vdot(lag[:, :-1], lag[:, 1:])])
    if np.abs(slopes * design.shape).max() > np.pi / 2:
        return probe
    rows, columns = (slope * (np.arange(side) - side // 2) for slope, side in zip(slopes, probe.shape, strict=True))
    return probe * np.exp(1j * (rows[:, None] + columns))


def scaled(scan: Recorded) -> Recorded:
    """The probe gets the frames' mean energy. A detector's blind pixels are left out of both."""
    energy = np.mean([np.square(frame, dtype=float).sum() for frame in scan.amplitudes])
    beam = power_of(NumpyScan(scan.design.geometry, float).propagate(scan.design.modes.copy()))
    return scan.under(scan.design.probe * math.sqrt(energy / np.sum((scan.masks() > 0).mean(axis=0) * beam)))


def _unpenalised(scan: Recorded, design: Ptychography) -> Problem:
    penalty = Restricted(TV(design.shape, design.size, None, True), design.size, design.unknowns - design.size, False)
    return Problem(design, Amplitude(scan.amplitudes.reshape(-1)), penalty, 1.0, 0.0, design.start(), scan.weights)


def cost_of(scan: Recorded, image: Array) -> float:
    return _unpenalised(scan, scan.design).prepare().value(as_vector(image + 0j))


def scale_to_fit(scan: Recorded, image: Array) -> float:
    """The probe's scale is arbitrary, so an object is known only up to this factor, which gives the measured energy."""
    f, x = _unpenalised(scan, scan.design).prepare(), as_vector(image + 0j)
    return math.sqrt(2 * f.value(0 * x) / (dot(x, f.gram_times(x)) or 1.0))
