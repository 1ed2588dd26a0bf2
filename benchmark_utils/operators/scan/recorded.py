"""A scan with its measured frames."""

from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.scan import Ptychography


class Recorded(NamedTuple):
    """Frames and weights have the zero frequency at the corner."""

    design: Ptychography
    amplitudes: Array
    weights: Array | None

    def only(self, frames: Array) -> "Recorded":
        """The scan of the same object by these frames."""
        design, weights = self.design.with_frames(frames), self.weights
        if weights is not None and weights.size > design.probe.size:
            weights = weights.reshape(len(self.amplitudes), -1)[frames].ravel()
        return Recorded(design, self.amplitudes[frames], weights)

    def masks(self) -> Array:
        """The weights, shaped as one frame or as all."""
        shape = self.design.probe.shape
        return np.ones((1, *shape)) if self.weights is None else self.weights.reshape(-1, *shape)


def spot_width(probe: Array) -> float:
    """The side of an evenly lit square that spreads its light as much."""
    light = np.abs(probe) ** 2
    return float(light.sum() / np.linalg.norm(light))
