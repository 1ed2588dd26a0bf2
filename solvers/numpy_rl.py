"""Richardson-Lucy with the heavy ball, as an expert would write it with NumPy and SciPy's FFT."""

import itertools
from collections.abc import Iterator

import numpy as np

from benchmark_utils.adapter.needs import COUNTS
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.driver.clock import Clock
from benchmark_utils.peers.photons import NumpyPhotons
from benchmark_utils.peers.solver import PeerSolver


class Solver(PeerSolver):
    """Richardson-Lucy with momentum in NumPy, in float32. It ignores the penalty: judge it on snr_db."""

    name = "numpy-rl"
    needs = (COUNTS,)
    ignores_penalty = is_judged_by_iterates = True
    test_config = {"dataset": {"name": "microscopy"}}

    def minimise(self, clock: Clock) -> Iterator[Array]:
        photons = NumpyPhotons(self.problem)
        x, ahead, small = photons.start, photons.start.copy(), 1e-7 * photons.start.max()
        inverse = np.where(photons.sensitivity > 1e-3 * photons.weight, 1 / photons.sensitivity, 0)
        for k in itertools.count(1):
            new = photons.back_project(ahead)
            new *= inverse
            new *= ahead
            yield new
            np.subtract(new, x, out=ahead)
            ahead *= k / (k + 3)
            ahead += new
            x, ahead = new, np.maximum(ahead, small, out=ahead)
