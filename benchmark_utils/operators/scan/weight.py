"""A scan's default `reg`, from the noise that a fit to a few of its frames leaves unexplained."""

import itertools
import math

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.scan.calibration import JointFit, joint_fit, joint_fits, patch_of
from benchmark_utils.operators.scan.frames import REACH
from benchmark_utils.operators.scan.geometry import power_of
from benchmark_utils.operators.scan.numpy_form import NumpyScan
from benchmark_utils.operators.scan.recorded import Recorded
from benchmark_utils.problem import Problem


def scan_reg(scan: Recorded, slope: float, problem: Problem) -> float:
    """The probe is scaled to the frames, so the object is of size one in any units. `slope` frees the positions."""
    patch = patch_of(scan)
    fit = _settled(patch, slope)
    variance, weight = _noise(patch, fit)
    if "tv" not in problem.penalty.name:
        # A norm pulls the object towards zero, far from where it is, so it can only afford to be light.
        return 0.2 * weight * variance
    light, usual_slope = scan.design.illumination(), float(np.median(_slopes(patch, fit))) or math.inf
    # Between the noise's pull on a pixel, `√(variance * light)`, and a Laplace prior's `variance / slope`.
    return 0.7 * weight * math.cbrt(variance**2 * np.average(light, weights=light) / usual_slope)


def typical_slope(scan: Recorded) -> float:
    """The object's root mean square slope along one axis, where it is lit. It is never zero."""
    patch = patch_of(scan)
    return max(math.sqrt(np.mean(_slopes(patch, joint_fit(patch, 20)) ** 2) / 2), 1e-3)


def _settled(patch: Recorded, slope: float) -> JointFit:
    """The cleaner the frames, the longer a fit takes to come down to their noise."""
    for earlier, fit in itertools.pairwise(joint_fits(patch, range(20, 601, 20), slope, lead=30)):
        if fit.cost >= 0.95 * earlier.cost:
            break
    return fit


def _noise(patch: Recorded, fit: JointFit) -> tuple[float, float]:
    """An amplitude's variance and weight, averaged where the light falls: a dark pixel has little noise or signal."""
    optics, sums = NumpyScan(fit.design.geometry, float, REACH), np.zeros(3)
    windows = optics.windows(optics.padded(fit.x), fit.design.corners)
    for window, frame, mask in zip(windows, patch.amplitudes, itertools.cycle(patch.masks())):
        moduli = np.sqrt(power_of(optics.propagate(fit.design.modes * window)))
        sums += [np.sum(moduli * factor) for factor in (mask * (moduli - frame) ** 2, mask, mask > 0)]
    return float(sums[0] / sums[1]), float(sums[1] / sums[2])


def _slopes(patch: Recorded, fit: JointFit) -> Array:
    """The lengths of the object's gradient, where it is lit."""
    light = patch.under(fit.design.probe).design.illumination()
    down, along = (np.abs(np.diff(fit.x, axis=axis, append=fit.x.take([-1], axis))) for axis in (0, 1))
    return np.hypot(down, along)[light > 0.1 * light.max()]
