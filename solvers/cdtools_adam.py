"""cdtools' reconstruction by automatic differentiation, in the far or the near field."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmark_utils.adapter.needs import ANY_SCAN, package
from benchmark_utils.adapter.parameters import COUNT, POSITIVE
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.peers.scans import ONE_MASK, ScanLibrary


class Solver(ScanLibrary):
    """cdtools' FancyPtycho under Adam, on the same unknowns. It ignores the penalty: judge it on misfit."""

    name = "cdtools"
    needs = (ANY_SCAN, ONE_MASK, package("cdtools", "cdtools-py"))
    parameters = {"batch": [10], "step": [0.01]}
    rules = {"batch": COUNT, "step": POSITIVE}
    test_config = {"dataset": {"name": "ptychography"}}

    def epochs(
        self, frames: Array, mask: Array, image: Array, modes: Array, corners: Array
    ) -> Iterator[tuple[Any, ...]]:
        import torch
        from cdtools.datasets import Ptycho2DDataset
        from cdtools.models import FancyPtycho
        from cdtools.reconstructors import AdamReconstructor

        is_near = bool(self.design.spreads)
        frames, mask = (frames, mask) if is_near else (np.fft.fftshift(each, (-2, -1)) for each in (frames, mask))
        # With these axes for the object, its translations are in pixels.
        axes, translations = torch.eye(3, 2), np.pad(corners, [(0, 0), (0, 1)]).astype(np.float32)
        model = FancyPtycho(
            *(1.0, {"basis": axes, "distance": 1.0}, axes, modes, image),
            background=np.full(mask.shape, 1e-6 * frames.max() ** 0.5),
            translation_offsets=np.zeros(corners.shape) if self.moves else None,
            # Adam moves every unknown by about its step, and positions have further to go.
            translation_scale=4,
            mask=None if mask.all() else mask,
            near_field=is_near,
            angular_spectrum_propagator=np.outer(*self.design.geometry.transfer) if is_near else None,
        )
        model.background.requires_grad, model.probe.requires_grad = False, self.is_blind
        adam = AdamReconstructor(model, Ptycho2DDataset(translations, frames))
        for _ in adam.optimize(10**9, self.batch, self.step, thread=False, calculation_width=self.batch):
            moved = corners + 4 * model.translation_offsets.detach().numpy() if self.moves else corners
            yield model.obj.detach().numpy(), (model.probe * model.probe_norm).detach().numpy(), moved
