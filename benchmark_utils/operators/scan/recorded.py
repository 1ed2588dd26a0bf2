"""A scan with its measured frames."""

import dataclasses
from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.scan import Ptychography
from benchmark_utils.operators.scan.geometry import power_of


class Recorded(NamedTuple):
    """In the far field, frames and weights have the zero frequency at the corner."""

    design: Ptychography
    amplitudes: Array
    weights: Array | None

    def only(self, frames: Array) -> "Recorded":
        """The scan of the same object by these frames."""
        design, weights = self.design.with_frames(frames), self.weights
        if weights is not None and weights.size > self.amplitudes[0].size:
            weights = weights.reshape(len(self.amplitudes), -1)[frames].ravel()
        return Recorded(design, self.amplitudes[frames], weights)

    def under(self, probe: Array) -> "Recorded":
        return self._replace(design=dataclasses.replace(self.design, probe=probe))

    def at(self, corners: Array) -> "Recorded":
        """The same frames at these corners, on an object that just holds them."""
        places, shape = enclosed(corners, self.design.frame_shape)
        return self._replace(design=dataclasses.replace(self.design, places=places, image_shape=shape, frames=None))

    def mean_frame(self) -> Array:
        """Of the intensities. A pixel that was never measured gets that of the nearest which was."""
        total = np.einsum("jkl,jkl->kl", self.amplitudes, self.amplitudes, dtype=float)
        shares = (self.masks() > 0).mean(axis=0)
        nearest = distance_transform_edt(shares == 0, return_distances=False, return_indices=True)
        return total[*nearest] / (len(self.amplitudes) * shares[*nearest])

    def masks(self) -> Array:
        """The weights, shaped as one frame or as all."""
        shape = self.design.frame_shape
        return np.ones((1, *shape)) if self.weights is None else self.weights.reshape(-1, *shape)


def enclosed(positions: Array, frame_shape: tuple[int, ...]) -> tuple[Array, tuple[int, int]]:
    """The windows' corners in the smallest object that holds them once they are rounded, and its shape."""
    places = positions - np.rint(positions).min(axis=0)
    height, width = np.rint(places).max(axis=0) + frame_shape
    return places if (places % 1).any() else places.astype(np.int64), (int(height), int(width))


def spot_width(probe: Array) -> float:
    """The side of an evenly lit square that spreads its light as much."""
    light = power_of(probe.reshape(-1, *probe.shape[-2:]))
    return float(light.sum() / np.linalg.norm(light))
