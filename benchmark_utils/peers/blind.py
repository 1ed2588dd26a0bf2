"""A blind scan's data term and its gradient in NumPy, in complex64."""

from typing import cast

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.scan.blind import BlindScan
from benchmark_utils.operators.scan.frames import REACH
from benchmark_utils.operators.scan.numpy_form import NumpyScan
from benchmark_utils.problem import Problem

# A batch of about this many pixels stays in the cache.
_BATCH = 2**16


class NumpyBlind:
    """With `rounds`, positions that are not unknowns go to whole pixels, which is quicker and less exact."""

    def __init__(self, problem: Problem, rounds: bool = False) -> None:
        self._design = design = cast(BlindScan, problem.design)
        self._rounds = rounds and not design.position_scale
        geometry = design.geometry._replace(corners=np.rint(design.corners)) if self._rounds else design.geometry
        self._scan = NumpyScan(geometry, np.float32, REACH if design.position_scale else 0)
        self._amplitudes = problem.loss.targets.reshape(-1, 1, *design.frame_shape)
        self._weights = problem.weights
        if problem.weights is not None:
            self._weights = problem.weights.astype(np.float32).reshape(-1, 1, *design.frame_shape)

    def data_term(self, x: Array, frames: Array) -> tuple[float, Array]:
        """On consecutive frames."""
        design, scan = self._design, self._scan
        image, modes, places = design.parts(x)
        image, conjugates, corners = scan.padded(image), modes.conj(), places[design.indices]
        cost, total, pull, moves = 0.0, scan.empty_object(), np.zeros_like(modes), np.zeros(places.shape, np.float32)
        for batch in np.array_split(frames, min(frames.size * modes.size // _BATCH + 1, frames.size)):
            some = np.s_[batch[0] : batch[-1] + 1]
            here = np.rint(corners[some]) if self._rounds else corners[some]
            windows = scan.windows(image, here)[:, None]
            waves = scan.propagate(windows * modes)
            cost += self._to_slope(waves, some)
            waves = scan.propagate(waves, back=True)
            pull += (waves * windows.conj()).sum(axis=0)
            waves *= conjugates
            back = waves.sum(axis=1) if len(modes) > 1 else waves[:, 0]
            scan.add_windows(total, back, here)
            for axis in range(2 if design.position_scale else 0):
                slopes = scan.windows(image, here, axis).view(np.float32)
                moves[design.indices[some], axis] = np.einsum("jkl,jkl->j", slopes, back.view(np.float32))
        pull -= modes * (np.vdot(modes, pull).real / np.vdot(modes, modes).real)
        pull *= np.linalg.norm(modes) / np.linalg.norm(x[design.size :][: 2 * modes.size])
        blocks = [scan.folded(total), pull, *[design.position_scale * moves] * bool(design.position_scale)]
        return cost, np.concatenate([block.ravel().view(np.float32) for block in blocks])

    def _to_slope(self, waves: Array, frames: slice) -> float:
        moduli = np.abs(waves)
        moduli = np.linalg.norm(moduli, axis=1, keepdims=True) if waves.shape[1] > 1 else moduli
        pull = excess = moduli - self._amplitudes[frames]
        if self._weights is not None:
            pull = excess * (self._weights if len(self._weights) == 1 else self._weights[frames])
        cost = 0.5 * float(np.vdot(excess, pull))
        pull /= np.maximum(moduli, 1e-18, out=moduli)
        waves *= pull
        return cost
