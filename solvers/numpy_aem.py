"""The method of AEM, as an expert would write it with NumPy and SciPy's FFT."""

import itertools
from collections.abc import Iterator

import numpy as np

from benchmark_utils.adapter.needs import COUNTS, Need
from benchmark_utils.adapter.parameters import COUNT, POSITIVE
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.driver.clock import Clock
from benchmark_utils.peers.photons import NumpyPhotons
from benchmark_utils.peers.solver import PeerSolver
from benchmark_utils.penalties.grid import Grid


class Denoiser:
    """Fast gradient projection on the dual of the prox, warm-started. Flat slices are faster than axes."""

    def __init__(self, grid: Grid) -> None:
        self._strides, self._bound = grid.strides, grid.bound
        self._gains = grid.links[:, : grid.pixels] * np.array(grid.gains, np.float32)[:, None]
        self._p, self._ahead, self._work = np.zeros((3, *self._gains.shape), np.float32)

    def __call__(self, v: Array, mobility: Array, sweeps: int) -> Array:
        step = np.zeros_like(v)
        for stride in self._strides:
            np.maximum(step[:-stride], mobility[stride:], out=step[:-stride])
        steps, ahead = self._gains * (2 / self._bound / (step + mobility)), self._p
        for i in range(sweeps):
            x, p = self._primal(v, mobility, ahead), self._work
            for row, stride in zip(p, self._strides, strict=True):
                np.subtract(x[stride:], x[:-stride], out=row[:-stride])
            p *= steps
            p += ahead
            p /= np.sqrt(np.maximum(np.einsum("ij,ij->j", p, p, out=x), 1, out=x), out=x)
            self._p, self._work, ahead = p, self._p, p
            if 0 < i < sweeps - 1:
                ahead = np.subtract(p, self._work, out=self._ahead)
                ahead *= i / (i + 3)
                ahead += p
        return self._primal(v, mobility, self._p)

    def _primal(self, v: Array, mobility: Array, p: Array) -> Array:
        pulls = np.multiply(p, self._gains, out=self._work)
        x = pulls.sum(axis=0)
        for row, stride in zip(pulls, self._strides, strict=True):
            x[stride:] -= row[:-stride]
        x *= mobility
        x += v
        return np.maximum(x, 0, out=x)


class Solver(PeerSolver):
    """Accelerated EM with a TV prox in NumPy, in float32. The prox gains a step in every period of iterations."""

    name = "numpy-aem"
    needs = (COUNTS, Need("tv_iso, or reg=0", lambda problem: problem.penalty.name == "tv_iso" or not problem.reg))
    is_judged_by_iterates = True
    parameters = {"inner": [2], "period": [24], "caution": [50.0]}
    rules = {"inner": COUNT, "period": COUNT, "caution": POSITIVE}
    test_config = {"dataset": {"name": "microscopy"}}

    def minimise(self, clock: Clock) -> Iterator[Array]:
        photons, reg = NumpyPhotons(self.problem), self.problem.reg
        denoise = Denoiser(self.problem.penalty.bare.fields["grid"]) if reg else None
        x, y, level = photons.start, photons.start.copy(), photons.start.mean()
        floored = np.maximum(photons.sensitivity, 1e-3 * photons.weight)
        for k in itertools.count(1):
            v, step = photons.back_project(y), y + (photons.background + 20 * level / (600 + k * k))
            step /= np.maximum(floored, v)
            step *= 1.3
            if denoise:
                np.minimum(step, (y + level / 2) / (self.caution * reg), out=step)
            v -= photons.sensitivity
            v *= step
            v += y
            if denoise:
                step *= reg
                v = denoise(v.ravel(), step.ravel(), self.inner + k // self.period).reshape(x.shape)
            yield v if denoise else np.maximum(v, 0, out=v)
            np.subtract(v, x, out=y)
            y *= k / (k + 3) if reg else k / (k + 2)
            y += v
            x, y = v, np.maximum(y, 0.3 * v, out=y)
