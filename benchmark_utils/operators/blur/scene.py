"""A blurred picture as a problem: the scene around its frame, and a start."""

from typing import NamedTuple

import numpy as np
import scipy.fft
import scipy.ndimage

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.blur import Blur


class Scene(NamedTuple):
    """The arrays have the scene's shape. Beyond the frame the weights are zero."""

    design: Blur
    targets: Array
    weights: Array
    start: Array


def margins(psf: Array) -> list[tuple[int, int]]:
    """Along each axis, how far before and after a pixel its blur reads."""
    return [(side - 1 - side // 2, side // 2) for side in psf.shape]


def scene_around(observed: Array, weights: Array, psf: Array, is_open: bool, is_srgb: bool) -> Scene:
    padding, frame = [], []
    for side, (before, after) in zip(observed.shape, margins(psf), strict=True):
        spare = scipy.fft.next_fast_len(before + side + after) - before - side - after
        padding.append((before + spare // 2, after + (spare + 1) // 2) if is_open else (0, 0))
        frame.append(slice(padding[-1][0], padding[-1][0] + side))
    # A blur that all but removes the mean leaves a picture which is no guess at the scene.
    gain = 1 / psf.sum() if abs(psf.sum()) > 0.1 * abs(psf).sum() else 0.0
    start = np.pad(gain * filled(observed, weights > 0), padding, "edge")
    design = Blur(psf, start.shape, (frame[0], frame[1]), is_srgb)
    return Scene(design, np.pad(observed, padding), np.pad(weights, padding), start)


def filled(picture: Array, is_known: Array) -> Array:
    """Each unknown pixel takes the nearest known one's value."""
    if is_known.all():
        return picture
    return picture[tuple(scipy.ndimage.distance_transform_edt(~is_known, return_distances=False, return_indices=True))]
