"""Pty-Chi's reconstruction. On a blind scan it finds the probe too, and the positions if they are unknowns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmark_utils.adapter.needs import ANY_SCAN, Need, package
from benchmark_utils.adapter.parameters import COUNT, POSITIVE
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.peers.scans import ONE_MASK, ScanLibrary


class Solver(ScanLibrary):
    """Pty-Chi's least-squares maximum likelihood. It ignores the penalty: judge it on misfit."""

    name = "ptychi"
    needs = (
        ANY_SCAN,
        Need("the far field", lambda problem: not vars(problem.design)["spreads"]),
        ONE_MASK,
        package("ptychi"),
    )
    parameters = {"batch": [8], "step": [1.0]}
    rules = {"batch": COUNT, "step": POSITIVE}
    test_config = {"dataset": {"name": "ptychography"}}

    def epochs(
        self, frames: Array, mask: Array, image: Array, modes: Array, corners: Array
    ) -> Iterator[tuple[Any, ...]]:
        from ptychi.api.task import PtychographyTask

        # Its FFT is not unitary.
        gain = mask.size**0.5
        task = PtychographyTask(
            self._options(),
            diffraction_data=frames,
            object_data=image[None],
            probe_data=modes[None] / gain,
            probe_position_y_px=corners[:, 0],
            probe_position_x_px=corners[:, 1],
            valid_pixel_mask=None if mask.all() else mask,
        )
        while True:
            task.run(1)
            found = [task.get_data_to_cpu(name, as_numpy=True) for name in ("object", "probe", "probe_positions")]
            yield found[0][0], gain * found[1][0], found[2]

    def _options(self) -> Any:
        from ptychi import api

        options = api.LSQMLOptions()
        run, image = options.reconstructor_options, options.object_options
        run.default_device, run.batch_size, run.random_seed = api.Devices.CPU, self.batch, self._seed % 2**31
        run.rescale_probe_intensity_in_first_epoch = False
        image.step_size, image.remove_object_probe_ambiguity.enabled = self.step, False
        # Its positions are the windows' centres.
        image.determine_position_origin_coords_by = api.ObjectPosOriginCoordsMethods.SPECIFIED
        image.position_origin_coords = ((np.array(self.design.frame_shape) - 1) / 2).tolist()
        options.probe_options.optimizable, options.probe_options.step_size = self.is_blind, self.step
        options.probe_position_options.optimizable, options.data_options.fft_shift = self.moves, False
        return options
