"""Where a blind scan's probe starts, if the user has none, or has fewer modes than are wanted."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.ndimage

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.scan.calibration import cost_of, joint_fit, patch_of
from benchmark_utils.operators.scan.geometry import power_of
from benchmark_utils.operators.scan.numpy_form import NumpyScan
from benchmark_utils.operators.scan.recorded import Recorded

# How many candidates go on to each round, and their iterations there.
_ROUNDS = ((None, 8), (4, 40))


class Guess(NamedTuple):
    probe: Array
    # The cost on frames that it was not fitted to, over that with no object.
    unexplained: float


def search(scan: Recorded) -> Guess:
    """The mean frame gives the beam's modulus at the detector. In the far field, its phase there is searched."""
    modulus, optics = np.sqrt(scan.mean_frame()), NumpyScan(scan.design.geometry, float)
    if scan.design.spreads:
        return Guess(optics.propagate(modulus + 0j, back=True), 0.0)
    guesses = [Guess(np.fft.fftshift(optics.propagate(modulus * turn, back=True)), 0.0) for turn in _phases(modulus**2)]
    patch = patch_of(scan)
    for kept, iterations in _ROUNDS:
        judged = (Guess(probe, _unexplained(patch.under(probe), iterations)) for probe, _ in guesses[:kept])
        guesses = sorted(judged, key=lambda guess: guess.unexplained)
    return guesses[0]


def starting_from(guess: Guess, scan: Recorded, modes: int) -> Recorded:
    """A guess at the far field's phase is rough, so it is fitted to a few of the frames."""
    probe = with_modes(guess.probe, modes)
    if not scan.design.spreads:
        probe = joint_fit(patch_of(scan).under(probe), _ROUNDS[-1][1]).design.probe
    return scan.under(probe)


def _unexplained(patch: Recorded, iterations: int) -> float:
    """Spots too small to overlap can fit any frames, but foretell none."""
    is_held_out = np.arange(len(patch.amplitudes)) % 4 == 1
    if not is_held_out.any():
        return 0.0
    fit, rest = joint_fit(patch.only(~is_held_out), iterations), patch.only(is_held_out)
    return cost_of(rest.under(fit.design.probe), fit.x) / (cost_of(rest, np.ones(fit.x.shape)) or 1.0)


def _phases(pattern: Array) -> Iterator[Array]:
    """Those of a lens, from focus to a spot that fills the window either way; then those behind a pinhole."""
    # The beam need not be at the detector's centre.
    offsets = []
    for axis, side in enumerate(pattern.shape):
        frequencies = np.expand_dims(np.fft.fftfreq(side), 1 - axis)
        centre = np.angle(np.sum(pattern * np.exp(2j * np.pi * frequencies))) / (2 * np.pi)
        offsets.append((frequencies - centre + 0.5) % 1 - 0.5)
    # Angles are in proportion to the detector's pixels. A phase `a k²` sends each to `a k / π`.
    squares = (offsets[0] * len(pattern)) ** 2 + (offsets[1] * pattern.shape[1]) ** 2
    order = np.argsort(squares, axis=None)
    median = squares.flat[order[np.searchsorted(np.cumsum(pattern.flat[order]), pattern.sum() / 2)]]
    for radius in (0, *(sign * 0.35 / 1.45**step for step in range(8) for sign in (1, -1))):
        yield np.exp(1j * np.pi * radius * squares / math.sqrt(max(median, 1)))
    for radius in (0.1, 0.14, 0.2, 0.28):
        yield np.exp(1j * np.angle(np.fft.fft2(np.fft.ifftshift(disc(pattern.shape, radius)))))


def disc(shape: tuple[int, ...], radius: float) -> Array:
    """In the middle of the window, whose sides are one."""
    rows, columns = ((np.arange(side) - side // 2) / side for side in shape)
    return np.hypot(rows[:, None], columns) <= radius


def with_modes(probe: Array, count: int, share: float = 0.04) -> Array:
    """More modes are the first times powers of the row and column, made orthogonal, with this `share` of the power."""
    modes = list(probe.reshape(-1, *probe.shape[-2:]))
    power = power_of(np.array(modes))
    rows, columns = np.indices(power.shape) - np.reshape(scipy.ndimage.center_of_mass(power), (2, 1, 1))
    factors = (
        (rows + 1j * columns) ** (order - k) * (rows - 1j * columns) ** k
        for order in range(1, count)
        for k in range(order + 1)
    )
    while len(modes) < count:
        new = modes[0] * next(factors)
        for mode in modes:
            new = new - mode * np.vdot(mode, new) / np.vdot(mode, mode)
        modes.append(new * math.sqrt(share * power.sum()) / np.linalg.norm(new))
    return np.array(modes) if len(modes) > 1 else modes[0]
