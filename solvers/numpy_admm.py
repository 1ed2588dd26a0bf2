"""ADMM for deblurring, as an expert would write it with NumPy and SciPy's FFT."""

from collections.abc import Iterator

import numpy as np
import scipy.fft

from benchmark_utils.adapter.parameters import POSITIVE, between, one_of
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.driver.clock import Clock
from benchmark_utils.peers.blurs import PERIODIC_TV, pictures
from benchmark_utils.peers.solver import PeerSolver


def differences(x: Array, out: Array) -> Array:
    """Periodic, down and across. Flat slices are much faster than columns."""
    np.subtract(x[1:], x[:-1], out=out[0, :-1])
    np.subtract(x.ravel()[1:], x.ravel()[:-1], out=out[1].ravel()[:-1])
    out[0, -1], out[1, :, -1] = x[0] - x[-1], x[:, 0] - x[:, -1]
    return out


def divergence(r: Array, out: Array) -> Array:
    np.subtract(r[1].ravel()[:-1], r[1].ravel()[1:], out=out.ravel()[1:])
    out[:, 0] = r[1, :, -1] - r[1, :, 0]
    out -= r[0]
    out[1:] += r[0, :-1]
    out[0] += r[0, -1]
    return out


class Solver(PeerSolver):
    """Over-relaxed ADMM in NumPy, with an FFT update and a fixed weight of rho times reg."""

    name = "numpy-admm"
    needs = PERIODIC_TV
    parameters = {"rho": [20.0], "relaxation": [1.8], "precision": [64]}
    rules = {"rho": POSITIVE, "relaxation": between(0, 2), "precision": one_of(32, 64)}
    test_config = {"dataset": {"name": "deblurring"}}

    def minimise(self, clock: Clock) -> Iterator[Array]:
        design, (observed, start) = self.design, pictures(self.problem, self.dtype)
        response, (height, width) = design.frequency_response(observed.dtype), design.shape
        down, across = (
            4 * np.sin(np.pi * f).astype(start.dtype) ** 2 for f in (np.fft.fftfreq(height), np.fft.rfftfreq(width))
        )
        rho, threshold = self.rho * self.problem.reg, 1 / self.rho
        inverse = 1 / (response.real**2 + response.imag**2 + rho * (down[:, None] + across) + 1e-30)
        fitted, gain = scipy.fft.rfft2(observed) * response.conj() * inverse, rho * inverse
        s, u, work = (
            differences(start, np.empty((2, height, width), start.dtype)),
            *np.empty((2, 2, height, width), start.dtype),
        )
        while True:
            if self.problem.penalty.name == "tv":
                np.clip(s, -threshold, threshold, out=work)
            else:
                np.square(s, out=u)
                u[0, -1] = u[1, :, -1] = 0
                length = np.sqrt(np.add(u[0], u[1], out=start), out=start)
                np.multiply(s, np.divide(threshold, np.maximum(length, threshold, out=length), out=length), out=work)
            # The differences that wrap around are not penalised.
            work[0, -1] = work[1, :, -1] = 0
            np.subtract(s, work, out=u)
            spectrum = scipy.fft.rfft2(divergence(np.subtract(u, work, out=work), start))
            spectrum *= gain
            spectrum += fitted
            x = scipy.fft.irfft2(spectrum, design.shape, overwrite_x=True)
            self.problem.ledger[0] += 1
            yield x
            differences(x, work)
            work -= u
            work *= self.relaxation
            s += work
