"""A scan's default `reg`, from the noise that a fit to a few of its frames leaves unexplained."""

import dataclasses
import itertools
import math

import numpy as np

from benchmark_utils.operators.scan.calibration import JointFit, joint_steps, patch_of
from benchmark_utils.operators.scan.recorded import Recorded
from benchmark_utils.problem import Problem


def scan_reg(scan: Recorded, problem: Problem) -> float:
    """The probe is scaled to the frames, so the object is of size one in any units."""
    patch = patch_of(scan)
    fit = _settled(patch)
    variance, weight = _noise(patch, fit)
    if "tv" not in problem.penalty.name:
        # A norm pulls the object towards zero, far from where it is, so it can only afford to be light.
        return 0.2 * weight * variance
    light = scan.design.illumination()
    # Between the noise's pull on a pixel, `√(variance * light)`, and a Laplace prior's `variance / slope`.
    return 0.7 * weight * math.cbrt(variance**2 * np.average(light, weights=light) / (_slope(patch, fit) or math.inf))


def _settled(patch: Recorded) -> JointFit:
    """The cleaner the frames, the longer a fit takes to come down to their noise."""
    for earlier, fit in itertools.pairwise(itertools.islice(joint_steps(patch), 20, 601, 20)):
        if fit.cost >= 0.95 * earlier.cost:
            break
    return fit


def _noise(patch: Recorded, fit: JointFit) -> tuple[float, float]:
    """An amplitude's variance and weight, averaged where the light falls: a dark pixel has little noise or signal."""
    (height, width), sums = fit.probe.shape, np.zeros(3)
    for (i, j), frame, mask in zip(patch.design.corners, patch.amplitudes, itertools.cycle(patch.masks())):
        moduli = np.abs(np.fft.fft2(fit.probe * fit.x[i : i + height, j : j + width], norm="ortho"))
        sums += [np.sum(moduli * factor) for factor in (mask * (moduli - frame) ** 2, mask, mask > 0)]
    return float(sums[0] / sums[1]), float(sums[1] / sums[2])


def _slope(patch: Recorded, fit: JointFit) -> float:
    """The median length of the object's gradient, where it is lit."""
    light = dataclasses.replace(patch.design, probe=fit.probe).illumination()
    down, along = (np.abs(np.diff(fit.x, axis=axis, append=fit.x.take([-1], axis))) for axis in (0, 1))
    return float(np.median(np.hypot(down, along)[light > 0.1 * light.max()]))
