"""Recover a complex object from diffraction patterns of overlapping spots: a user's scan, or a simulated one."""

import functools
from typing import Any

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.parameters import SOURCE, between, integer, optional
from benchmark_utils.data.arrays import describe, read_array
from benchmark_utils.data.files import listed
from benchmark_utils.data.scans import read_scan, simulate_scan, well_exposed
from benchmark_utils.data.sizes import require_memory
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Amplitude
from benchmark_utils.operators.scan.arrangement import check_axes
from benchmark_utils.operators.scan.calibration import calibrated, scale_to_fit
from benchmark_utils.operators.scan.recorded import Recorded
from benchmark_utils.operators.scan.weight import scan_reg

FILES, SIMULATION = ("frames", "positions", "probe"), ("size", "frame_size", "photons")


class Dataset(ProblemDataset):
    """Recover a complex object from the diffraction patterns of a beam that scans it in overlapping spots."""

    name = "ptychography"
    parameters = {
        "frames": [None],
        "positions": [None],
        "probe": [None],
        "weights": [None],
        "truth": [None],
        "calibrate": [60],
        "size": [80],
        "frame_size": [32],
        "photons": [1e5],
        "penalty": ["tv_iso"],
        "reg": [None],
    }
    rules = {
        "calibrate": integer(0),
        "size": integer(4),
        "frame_size": integer(4),
        "photons": between(10, 1e15),
    } | dict.fromkeys((*FILES, "weights", "truth"), optional(SOURCE))
    test_config = {"size": 24, "frame_size": 16}

    @property
    def is_simulated(self) -> bool:
        return all(getattr(self, key) is None for key in FILES)

    @property
    def omitted(self) -> tuple[str, ...]:  # type: ignore[override]
        return "weights", "truth", *(FILES if self.is_simulated else SIMULATION)

    def check(self) -> None:
        if not self.is_simulated:
            check_axes(self._recorded[0], describe(self.positions, "positions"))
        elif self.frame_size >= self.size:
            raise BadInput(f"ptychography: size must exceed frame_size ({self.frame_size}); got {self.size}.")
        elif self.truth is not None:
            raise BadInput("ptychography: truth goes with frames. A simulated scan has its own.")
        else:
            require_memory(1200 * self.size**2, f"ptychography: size={self.size}")
            if self.weights is not None:
                self._simulated(np.random.default_rng(0))

    def get_data(self) -> dict[str, Any]:
        scan, truth, source = self._simulated(self.random_generator()) if self.is_simulated else self._recorded
        scan = calibrated(scan, self.calibrate)
        loss, (frames, height, width) = Amplitude(scan.amplitudes.reshape(-1)), scan.amplitudes.shape
        title = f"Ptychography, {source}, {frames:,} frames of {height}×{width}"
        if truth is not None:
            truth = truth * scale_to_fit(scan.design, truth, loss, scan.weights)
        start, default_reg = np.ones(scan.design.shape, complex), functools.partial(scan_reg, scan)
        return self.pose(scan.design, loss, truth, start, weights=scan.weights, default_reg=default_reg, title=title)

    def _simulated(self, generator: np.random.Generator) -> tuple[Recorded, Any, str]:
        frames, positions, probe, truth = simulate_scan(self.size, self.frame_size, self.photons, generator)
        return read_scan(frames, positions, probe, self.weights), truth, "a simulated scan"

    @functools.cached_property
    def _recorded(self) -> tuple[Recorded, Any, str]:
        """The user's scan, its truth, and what to call it."""
        if missing := [key for key in FILES if getattr(self, key) is None]:
            raise BadInput(f"ptychography: name a file for frames, positions and probe; {missing[0]} is missing.")
        source = describe(self.frames, "frames")
        scan, left_out = well_exposed(read_scan(self.frames, self.positions, self.probe, self.weights), source)
        if left_out.size:
            source += f" (left out as empty or overexposed: {listed(list(map(str, left_out)))})"
        if self.truth is None:
            return scan, None, source
        truth, name = read_array(self.truth, "truth", allow_complex=True).values, describe(self.truth, "truth")
        if truth.shape != scan.design.shape:
            raise BadInput(f"{name} has shape {truth.shape}, but the scan covers {scan.design.shape}.")
        return scan, truth, source
