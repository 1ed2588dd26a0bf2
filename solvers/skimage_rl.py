"""scikit-image's Richardson-Lucy. It takes the scene outside the frame to be dark, and knows no weights."""

from collections.abc import Iterator

import numpy as np

from benchmark_utils.adapter.needs import COUNTS
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.driver.clock import Clock
from benchmark_utils.operators.blur.scene import filled
from benchmark_utils.peers.solver import PeerSolver


class Solver(PeerSolver):
    """scikit-image's richardson_lucy, with the background subtracted. It poses its own problem: judge it on snr_db."""

    name = "skimage-rl"
    needs = (COUNTS,)
    ignores_penalty = is_judged_by_iterates = True
    counts_passes = False
    test_config = {"dataset": {"name": "microscopy"}}

    def minimise(self, clock: Clock) -> Iterator[Array]:
        from skimage.restoration import richardson_lucy

        design, loss, weights = self.design, self.problem.loss, self.problem.weights
        counts = design.in_view(loss.targets) - loss.fields["background"]
        counts = (counts if weights is None else filled(counts, design.in_view(weights) > 0)).clip(0)
        # It centres a blur with an even side elsewhere.
        psf = np.pad(design.psf, [(0, 1 - side % 2) for side in design.psf.shape])
        # It has no callback, so each sample is a run of its own.
        while clock.restart():
            yield np.pad(richardson_lucy(counts, psf, clock.next_sample, clip=False), design.margins)
