"""The scene around a blurred picture's frame, and a start."""

from typing import Any

import numpy as np
import scipy.fft
import scipy.ndimage

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.blur import Blur


def margins(psf: Array) -> list[tuple[int, int]]:
    """Along each axis, how far before and after a pixel its blur reads."""
    return [(side - 1 - side // 2, side // 2) for side in psf.shape]


def scene_around(shape: tuple[int, ...], psf: Array, is_open: bool, **options: Any) -> Blur:
    """With open borders, all that the frame sees, and more up to a size that suits the FFT."""
    sides, frame = list(shape), []
    for axis, (before, after) in enumerate(margins(psf) if is_open else ()):
        least = before + shape[axis] + after
        sides[axis] = scipy.fft.next_fast_len(least, real=psf.ndim > 2)
        first = before + (sides[axis] - least) // 2
        frame.append(slice(first, first + shape[axis]))
    return Blur(psf, tuple(sides), tuple(frame), **options)


def start_from(observed: Array, is_known: Array, design: Blur) -> Array:
    # A blur that all but removes the mean leaves a picture which is no guess at the scene.
    gain = 1 / design.psf.sum() if abs(design.psf.sum()) > 0.1 * abs(design.psf).sum() else 0.0
    return np.pad(gain * filled(observed, is_known), design.margins, "edge")


def filled(picture: Array, is_known: Array) -> Array:
    """Each unknown pixel takes the nearest known one's value."""
    if is_known.all():
        return picture
    # Only a colour that was never measured takes from another.
    apart = (1, 1, sum(picture.shape))[: picture.ndim]
    return picture[tuple(scipy.ndimage.distance_transform_edt(~is_known, apart, False, True))]


def typical_weight(weights: Array) -> float:
    return float(np.square(weights).sum() / weights.sum()) if weights.any() else 1.0


def mean_level(counts: Array, weights: Array, background: float) -> float:
    """The flat scene that best explains the counts, or a faint one if the background alone does."""
    mean = float(np.mean(counts, where=weights > 0, dtype=float)) if weights.any() else 0.0
    return max(mean - background, 1e-3 * abs(mean))
