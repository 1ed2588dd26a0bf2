"""Pty-Chi's reconstruction of the object, with the probe and positions fixed."""

import contextlib
import io
from typing import Any, cast

import numpy as np

from benchmark_utils.adapter.needs import SCAN, Need, package
from benchmark_utils.adapter.parameters import COUNT, POSITIVE
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.threads import available_threads
from benchmark_utils.driver.clock import Clock
from benchmark_utils.operators.scan import Ptychography
from benchmark_utils.problem import Problem

MARGIN = 2


def _has_one_mask(problem: Problem) -> bool:
    frame = problem.design.output_shape[1] // problem.design.max_blocks
    return problem.weights is None or (problem.weights.size == frame and bool(np.isin(problem.weights, (0, 1)).all()))


class Solver(IterativeSolver):
    """Pty-Chi's least-squares maximum likelihood. It ignores the penalty: judge it on misfit."""

    name = "ptychi"
    is_peer = ignores_penalty = True
    needs = (SCAN, Need("no weights but one mask of zeros and ones", _has_one_mask), package("ptychi"))
    parameters = {"batch": [64], "step": [1.0]}
    rules = {"batch": COUNT, "step": POSITIVE}
    test_config = {"dataset": {"name": "ptychography"}}

    def solve(self, clock: Clock) -> None:
        import torch
        from ptychi.api.task import PtychographyTask

        torch.set_num_threads(available_threads())
        design, weights = cast(Ptychography, self.problem.design), self.problem.weights
        # Its positions are the windows' centres, and it reads a pixel beyond each window.
        centres = design.corners + (np.array(design.probe.shape) - 1) / 2 + MARGIN
        with contextlib.redirect_stderr(io.StringIO()):
            task = PtychographyTask(
                self._options(),
                diffraction_data=np.square(self.problem.loss.targets).reshape(-1, *design.probe.shape),
                object_data=np.ones((1, *np.add(design.shape, 2 * MARGIN)), np.complex64),
                probe_data=(design.probe / design.probe.size**0.5).astype(np.complex64)[None, None],
                probe_position_y_px=centres[:, 0],
                probe_position_x_px=centres[:, 1],
                valid_pixel_mask=None if weights is None else weights.reshape(design.probe.shape) > 0,
            )
        while True:
            task.run(1)
            self.problem.ledger[0] += 2
            if not clock.tick(task.get_data_to_cpu("object", as_numpy=True)[0, MARGIN:-MARGIN, MARGIN:-MARGIN]):
                return

    def _options(self) -> Any:
        from ptychi import api

        options = api.LSQMLOptions()
        run, image = options.reconstructor_options, options.object_options
        run.default_device, run.batch_size, run.random_seed = api.Devices.CPU, self.batch, self._seed % 2**31
        run.rescale_probe_intensity_in_first_epoch = False
        image.optimizable, image.step_size, image.remove_object_probe_ambiguity.enabled = True, self.step, False
        image.determine_position_origin_coords_by = api.ObjectPosOriginCoordsMethods.SPECIFIED
        image.position_origin_coords = [0.0, 0.0]
        options.data_options.fft_shift = options.probe_options.optimizable = False
        return options
