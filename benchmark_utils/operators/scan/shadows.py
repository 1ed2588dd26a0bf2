"""Whether frames are shadows of the sample, which slide across the detector as it moves: the mark of the near field."""

import numpy as np
import scipy.fft
import scipy.spatial

from benchmark_utils.errors import BadInput
from benchmark_utils.operators.scan.recorded import Recorded, spot_width

_PAIRS, _RATES = 48, 400


def check_far_field(scan: Recorded, name: str) -> None:
    """A defocused far field has shadows too. But there the lit spot, which they show whole, fits in the window."""
    if scan.design.spreads or not (rate := _sliding_rate(scan)):
        return
    sides = np.array(scan.design.frame_shape)
    if (windows := spot_width(np.sqrt(scan.mean_frame())) / abs(rate)) > 1.5:
        raise BadInput(
            f"{name}: the frames are shadows of a field {windows * sides.mean():.0f} pixels wide, more than a window "
            f"of {sides.max()} holds. That is the near field: give propagation=near, and focus for a cone beam. "
            "If it is the far field, the positions are too far apart, and the frames do not overlap."
        )


def _sliding_rate(scan: Recorded) -> float:
    """The detector's pixels for a move of one window, or zero if neighbouring frames are not moved copies."""
    corners, sides, mean = scan.design.corners, np.array(scan.design.frame_shape), scan.amplitudes.mean(axis=0)
    if len(corners) < 9:
        return 0.0
    some = np.arange(len(corners))[:: len(corners) // _PAIRS + 1]
    nearest = scipy.spatial.KDTree(corners).query(corners[some], 2)[1][:, 1]
    steps = (corners[nearest] - corners[some]) / sides
    if not (usual := np.median(np.hypot(*steps.T))):
        return 0.0
    # From a move of one and a half pixels to one of a third of the frame, either way.
    rates = np.outer([1, -1], np.geomspace(1.5, max(sides.min() / 3, 1.5), _RATES)).ravel() / usual
    rates, scores, energy = np.append(rates, 0), np.zeros(rates.size + 1), 1e-300
    for j, k, step in zip(some, nearest, steps, strict=True):
        first, second = scan.amplitudes[[j, k]] - mean
        spectra = scipy.fft.rfft2([first, second])
        likeness = scipy.fft.irfft2(spectra[0] * spectra[1].conj(), sides)
        scores += likeness[*(np.rint(np.outer(rates, step)).astype(int) % sides).T]
        energy += np.linalg.norm(first) * np.linalg.norm(second)
    best = scores.argmax()
    rivals = scores[-1], scores[(best + _RATES) % (2 * _RATES)]
    return float(rates[best]) if scores[best] - max(*rivals, 0) > 0.2 * energy else 0.0
