"""Richardson and Lucy's back-projection in NumPy, in float32. Lines that miss the frame are not transformed."""

from typing import cast

import numpy as np
import scipy.fft

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.losses import LARGEST_RATIO
from benchmark_utils.operators.blur import Blur
from benchmark_utils.problem import Problem


class NumpyPhotons:
    def __init__(self, problem: Problem) -> None:
        design, self._ledger = cast(Blur, problem.design), problem.ledger
        self._shape, self.background = design.shape, np.float32(problem.loss.fields["background"])
        # With the frame moved to the scene's corner, the FFTs crop and pad by themselves.
        corner = [-before for before, _ in design.margins]
        self._response = scipy.fft.rfftn(np.roll(design.impulse_response(np.float32), corner, range(len(corner))))
        self._conjugate = self._response.conj()
        self._counts = design.in_view(problem.loss.targets).astype(np.float32)
        weights = np.ones_like(self._counts) if problem.weights is None else design.in_view(problem.weights)
        self._counts *= weights
        self._least = self._counts / LARGEST_RATIO + 1e-37
        self.sensitivity, self.weight = self._adjoint(weights.astype(np.float32)), float(weights.max())
        self.start = problem.x0.reshape(design.shape).astype(np.float32)

    def back_project(self, x: Array) -> Array:
        light = self._forward(x) + self.background
        return self._adjoint(np.divide(self._counts, np.maximum(light, self._least, out=light), out=light))

    def _forward(self, x: Array) -> Array:
        self._ledger[0] += 1
        spectrum = scipy.fft.rfftn(x)
        spectrum *= self._response
        for axis, side in enumerate(self._counts.shape[:-1]):
            spectrum = scipy.fft.ifft(spectrum, axis=axis, overwrite_x=True)[(*[np.s_[:]] * axis, np.s_[:side])]
        return scipy.fft.irfft(spectrum, self._shape[-1])[..., : self._counts.shape[-1]]

    def _adjoint(self, z: Array) -> Array:
        self._ledger[0] += 1
        spectrum = scipy.fft.rfft(z, self._shape[-1])
        for axis in reversed(range(z.ndim - 1)):
            spectrum = scipy.fft.fft(spectrum, self._shape[axis], axis, overwrite_x=True)
        spectrum *= self._conjugate
        # `irfftn` would copy the spectrum first.
        spectrum = scipy.fft.ifftn(spectrum, axes=range(z.ndim - 1), overwrite_x=True)
        return scipy.fft.irfft(spectrum, self._shape[-1])
