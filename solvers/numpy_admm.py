"""ADMM for deblurring, as an expert would write it with NumPy and SciPy's FFT."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.fft

from benchmark_utils.adapter.parameters import POSITIVE, between, one_of
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.driver.clock import Clock
from benchmark_utils.peers.blurs import PICTURE_TV
from benchmark_utils.peers.solver import PeerSolver


def differences(x: Array, out: Array) -> Array:
    """Periodic, down and across, for each colour. Flat slices are much faster than columns."""
    np.subtract(x[:, 1:], x[:, :-1], out=out[0, :, :-1])
    np.subtract(x.ravel()[1:], x.ravel()[:-1], out=out[1].ravel()[:-1])
    out[0, :, -1], out[1, ..., -1] = x[:, 0] - x[:, -1], x[..., 0] - x[..., -1]
    return out


def divergence(r: Array, out: Array) -> Array:
    np.subtract(r[1].ravel()[:-1], r[1].ravel()[1:], out=out.ravel()[1:])
    out[..., 0] = r[1, ..., -1] - r[1, ..., 0]
    out -= r[0]
    out[:, 1:] += r[0, :, :-1]
    out[:, 0] += r[0, :, -1]
    return out


class Solver(PeerSolver):
    """Over-relaxed ADMM in NumPy, with an FFT update and a fixed weight of rho times reg. Weights get a split of mu."""

    name = "numpy-admm"
    needs = PICTURE_TV
    parameters = {"rho": [20.0], "mu": [0.1], "relaxation": [1.8], "precision": [64]}
    rules = {"rho": POSITIVE, "mu": POSITIVE, "relaxation": between(0, 2), "precision": one_of(32, 64)}
    test_config = {"dataset": {"name": "deblurring"}}

    def minimise(self, clock: Clock) -> Iterator[Array]:
        problem, (height, width), is_split = self.problem, self.design.extent, self.problem.weights is not None
        observed, start, response = (
            self._planes(problem.loss.targets),
            self._planes(problem.x0),
            self.design.frequency_response(self.dtype),
        )
        down, across = (
            4 * np.sin(np.pi * f).astype(start.dtype) ** 2 for f in (np.fft.fftfreq(height), np.fft.rfftfreq(width))
        )
        rho = self.rho * problem.reg / (self.mu if is_split else 1)
        inverse = 1 / (response.real**2 + response.imag**2 + rho * (down[:, None] + across) + 1e-30)
        gain, data_gain = rho * inverse, response.conj() * inverse
        s, u, work = (
            differences(start, np.empty((2, *start.shape), start.dtype)),
            *np.empty((2, 2, *start.shape), start.dtype),
        )
        if is_split:
            weights, t = (
                self._planes(problem.weights),
                scipy.fft.irfft2(scipy.fft.rfft2(start) * response, (height, width)),
            )
            trust = weights / (weights + self.mu)
        else:
            fitted = scipy.fft.rfft2(observed) * data_gain
        while True:
            self._cut(s, work, u, start[0])
            np.subtract(s, work, out=u)
            spectrum = scipy.fft.rfft2(divergence(np.subtract(u, work, out=work), start))
            spectrum *= gain
            if is_split:
                cut = observed - t
                cut *= trust
                v = t + cut
                fitted = scipy.fft.rfft2(np.add(v, cut, out=cut))
                fitted *= data_gain
            spectrum += fitted
            if is_split:
                light = scipy.fft.irfft2(np.multiply(spectrum, response, out=fitted), (height, width), overwrite_x=True)
                light -= v
                light *= self.relaxation
                t += light
            x = scipy.fft.irfft2(spectrum, (height, width), overwrite_x=True)
            problem.ledger[0] += 1 + is_split
            yield x.transpose(1, 2, 0)
            differences(x, work)
            work -= u
            work *= self.relaxation
            s += work

    def _planes(self, values: Any) -> Array:
        return values.reshape(*self.design.extent, -1).transpose(2, 0, 1).astype(self.dtype, order="C")

    def _cut(self, s: Array, out: Array, squares: Array, length: Array) -> None:
        """What the prox takes off `s`. The differences that wrap around are not penalised."""
        threshold, is_isotropic = 1 / self.rho, self.problem.penalty.name == "tv_iso"
        if is_isotropic or s.shape[1] > 1:
            np.square(s, out=squares)
            squares[0, :, -1] = squares[1, ..., -1] = 0
            for colour in range(1, s.shape[1]):
                squares[:, 0] += squares[:, colour]
            length = np.add(squares[0, 0], squares[1, 0], out=length) if is_isotropic else squares[:, :1]
            np.maximum(np.sqrt(length, out=length), threshold, out=length)
            np.multiply(s, np.divide(threshold, length, out=length), out=out)
        else:
            np.clip(s, -threshold, threshold, out=out)
        out[0, :, -1] = out[1, ..., -1] = 0
