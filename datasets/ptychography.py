"""Recover a complex object from diffraction patterns of overlapping spots: a user's scan, or a simulated one."""

import math
from typing import Any

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.parameters import SOURCE, between, integer, optional
from benchmark_utils.data.arrays import describe, read_array
from benchmark_utils.data.scans import Recorded, read_scan, simulate_scan
from benchmark_utils.data.sizes import require_memory
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Amplitude
from benchmark_utils.posing.calibration import calibrated, scale_to_fit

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
    def unsaid(self) -> tuple[str, ...]:  # type: ignore[override]
        return "weights", "truth", *(FILES if self.is_simulated else SIMULATION)

    def check(self) -> None:
        if not self.is_simulated:
            self._read()
        elif self.frame_size >= self.size:
            raise BadInput(f"ptychography: size must exceed frame_size ({self.frame_size}); got {self.size}.")
        elif self.truth is not None:
            raise BadInput("ptychography: truth goes with frames. A simulated scan has its own.")
        else:
            require_memory(1200 * self.size**2, f"ptychography: size={self.size}")

    def get_data(self) -> dict[str, Any]:
        if self.is_simulated:
            *arrays, truth = simulate_scan(self.size, self.frame_size, self.photons, self.random_generator())
            scan = read_scan(arrays[0], arrays[1], arrays[2], self.weights)
        else:
            scan, truth = self._read()
        design = calibrated(*scan, self.calibrate)
        loss, (frames, height, width) = Amplitude(scan.amplitudes.reshape(-1)), scan.amplitudes.shape
        source = "a simulated scan" if self.is_simulated else describe(self.frames, "frames")
        title = f"Ptychography, {source}, {frames:,} frames of {height}×{width}"
        if truth is not None:
            truth = truth * scale_to_fit(design, truth, loss, scan.weights)
        # The square root of a count has noise of deviation one half.
        reg = 0.25 * math.sqrt(design.illumination().max()) if self.is_simulated and "tv" in self.penalty else None
        start = np.ones(design.shape, complex)
        return self.pose(
            design, loss, truth, start, weights=scan.weights, default_reg=(lambda _: reg) if reg else None, title=title
        )

    def _read(self) -> tuple[Recorded, Any]:
        if missing := [key for key in FILES if getattr(self, key) is None]:
            raise BadInput(f"ptychography: name a file for frames, positions and probe; {missing[0]} is missing.")
        scan = read_scan(self.frames, self.positions, self.probe, self.weights)
        if self.truth is None:
            return scan, None
        truth, name = read_array(self.truth, "truth", allow_complex=True).values, describe(self.truth, "truth")
        if truth.shape != scan.design.shape:
            raise BadInput(f"{name} has shape {truth.shape}, but the scan covers {scan.design.shape}.")
        return scan, truth
