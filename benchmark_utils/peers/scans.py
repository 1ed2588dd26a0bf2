"""What the outside libraries for ptychography share."""

import contextlib
import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmark_utils.adapter.needs import Need
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.threads import available_threads
from benchmark_utils.driver.clock import Clock
from benchmark_utils.operators.scan.frames import REACH
from benchmark_utils.peers.solver import PeerSolver
from benchmark_utils.problem import Problem

# Their windows must stay inside their object.
MARGIN = REACH + 2


def _has_one_mask(problem: Problem) -> bool:
    frame = problem.design.output_shape[1] // problem.design.max_blocks
    return problem.weights is None or (problem.weights.size == frame and bool(np.isin(problem.weights, (0, 1)).all()))


ONE_MASK = Need("no weights but one mask of zeros and ones", _has_one_mask)


class ScanLibrary(PeerSolver):
    """Subclasses write `epochs`, in complex64."""

    ignores_penalty = is_judged_by_iterates = True

    def epochs(
        self, frames: Array, mask: Array, image: Array, modes: Array, corners: Array
    ) -> Iterator[tuple[Any, ...]]:
        """Yield the image, the modes and the corners after each pass over the frames."""
        raise NotImplementedError

    @property
    def is_blind(self) -> bool:
        return not self.design.is_linear

    @property
    def moves(self) -> bool:
        return bool(self.design.freedom.position_scale)

    def threads(self) -> contextlib.AbstractContextManager[Any]:
        import torch

        torch.set_num_threads(available_threads())
        torch.manual_seed(self._seed)
        # They draw progress bars.
        return contextlib.redirect_stderr(io.StringIO())

    def minimise(self, clock: Clock) -> Iterator[Array]:
        design, weights = self.design, self.problem.weights
        image, modes, places = design.parts(self.problem.x0)
        frames = np.square(self.problem.loss.targets).reshape(-1, *design.frame_shape)
        mask = np.ones(design.frame_shape, bool) if weights is None else weights.reshape(design.frame_shape) > 0
        start = np.pad(image, MARGIN, "edge").astype(np.complex64), modes.astype(np.complex64)
        for image, modes, corners in self.epochs(frames, mask, *start, places[design.indices] + float(MARGIN)):
            self.problem.ledger[0] += 2
            if self.moves:
                (places := places.astype(float))[design.indices] = corners - MARGIN
            yield design.joined(image[MARGIN:-MARGIN, MARGIN:-MARGIN], modes, places)
