"""Recover a complex object from diffraction patterns of overlapping spots: a user's scan, or a simulated one."""

import dataclasses
import functools
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.parameters import NON_ZERO, POSITIVE, SOURCE, SWITCH, between, integer, one_of, optional
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import describe, file_name, read_array
from benchmark_utils.data.beamline import Beamline
from benchmark_utils.data.files import listed
from benchmark_utils.data.positions import check_overlap, name_of
from benchmark_utils.data.scans import read_scan, simulate_scan, well_exposed
from benchmark_utils.data.sizes import require_memory
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Amplitude
from benchmark_utils.operators.scan.arrangement import check_axes, check_axes_with_no_probe
from benchmark_utils.operators.scan.blind import BlindScan
from benchmark_utils.operators.scan.calibration import calibrated, scale_to_fit, scaled
from benchmark_utils.operators.scan.probes import search, starting_from, with_modes
from benchmark_utils.operators.scan.recorded import Recorded
from benchmark_utils.operators.scan.shadows import check_far_field
from benchmark_utils.operators.scan.subsets import spread_order
from benchmark_utils.operators.scan.weight import scan_reg, typical_slope

FILES, SIMULATION = ("frames", "positions", "probe"), ("size", "frame_size", "photons")
LENGTHS = ("wavelength", "distance", "detector_pixel", "focus")
MOST_MODES = 16


class Found(NamedTuple):
    scan: Recorded
    truth: Array | None
    name: str


class Dataset(ProblemDataset):
    """Recover a complex object from the diffraction patterns of a beam that scans it in overlapping spots."""

    name = "ptychography"
    parameters = {
        "scan": [None],
        "frames": [None],
        "positions": [None],
        "probe": [None],
        "mask": [None],
        "weights": [None],
        "truth": [None],
        "blind": [None],
        "modes": [1],
        "refine_positions": [False],
        "calibrate": [60],
        "propagation": ["far"],
        "wavelength": [None],
        "distance": [None],
        "detector_pixel": [None],
        "focus": [None],
        "size": [80],
        "frame_size": [32],
        "photons": [1e5],
        "stage_error": [0.0],
        "penalty": ["tv_iso"],
        "reg": [None],
    }
    rules = {
        "blind": optional(SWITCH),
        "modes": integer(1),
        "refine_positions": SWITCH,
        "calibrate": integer(0),
        "propagation": one_of("far", "near"),
        **dict.fromkeys(LENGTHS, optional(POSITIVE)),
        "focus": optional(NON_ZERO),
        "size": integer(4),
        "frame_size": integer(4),
        "photons": between(10, 1e15),
        "stage_error": between(0, 3),
        **dict.fromkeys(("scan", *FILES, "mask", "weights", "truth"), optional(SOURCE)),
    }
    test_config = {"size": 24, "frame_size": 16}

    @property
    def is_simulated(self) -> bool:
        return all(getattr(self, key) is None for key in ("scan", *FILES))

    @property
    def omitted(self) -> tuple[str, ...]:  # type: ignore[override]
        always = "scan", "mask", "weights", "truth", "blind", "modes", "refine_positions", "propagation", "stage_error"
        return *always, *("calibrate",) * self._is_blind, *LENGTHS, *FILES, *(() if self.is_simulated else SIMULATION)

    def check(self) -> None:
        if self.modes > MOST_MODES:
            raise BadInput(f"ptychography: modes must be at most {MOST_MODES}; got {self.modes}.")
        if self.blind is False:
            self.refuse_changes(
                ("modes", "refine_positions"), "makes the problem blind, so it cannot go with blind=False"
            )
        if self.propagation == "far":
            self.refuse_changes(("focus",), "goes with propagation=near")
        if not self.is_simulated:
            self.refuse_changes(("stage_error",), "is for simulating a scan")
            _ = self._recorded
        elif self.frame_size >= self.size:
            raise BadInput(f"ptychography: size must exceed frame_size ({self.frame_size}); got {self.size}.")
        elif self.truth is not None:
            raise BadInput("ptychography: truth goes with frames. A simulated scan has its own.")
        else:
            self.refuse_changes(LENGTHS, "is for a measured scan")
            require_memory(1200 * self.size**2, f"ptychography: size={self.size}")
            if self.weights is not None or self.mask is not None:
                self._simulated(np.random.default_rng(0))

    def get_data(self) -> dict[str, Any]:
        scan, truth, name = self._simulated(self.random_generator()) if self.is_simulated else self._recorded
        scan = scan.under(with_modes(scan.design.probe, self.modes))
        is_blind = self._is_blind or scan.design.probe.ndim == 3
        scan = scaled(scan.only(spread_order(scan.design.corners))) if is_blind else calibrated(scan, self.calibrate)
        slope = typical_slope(scan) if self.refine_positions else 0.0
        design, (frames, height, width) = (
            BlindScan.of(scan.design, slope) if is_blind else scan.design,
            scan.amplitudes.shape,
        )
        return self.pose(
            design,
            Amplitude(scan.amplitudes.reshape(-1)),
            None if truth is None else truth * scale_to_fit(scan, truth),
            design.start(),
            weights=scan.weights,
            default_reg=functools.partial(scan_reg, scan, slope),
            title=f"{'Blind p' if is_blind else 'P'}tychography, {name}, {frames:,} frames of {height}×{width}",
        )

    @property
    def _is_blind(self) -> bool:
        lacks_probe = self.probe is None and not self.is_simulated
        return self.modes > 1 or self.refine_positions or (lacks_probe if self.blind is None else self.blind)

    def _simulated(self, generator: np.random.Generator) -> Found:
        spreads = (self.frame_size / 4,) * 2 if self.propagation == "near" else ()
        sizes = self.size, self.frame_size, self.photons
        frames, positions, probe, truth = simulate_scan(*sizes, generator, self.modes, self.stage_error, spreads)
        beamline = Beamline(True, spreads[0], 1.0, 1.0) if spreads else Beamline()
        scan = read_scan(frames, positions, probe, self.weights, self.mask, beamline)
        scan = scan._replace(design=dataclasses.replace(scan.design, spacings=()))
        return Found(
            starting_from(search(scan), scan, self.modes) if self._is_blind else scan, truth, "a simulated scan"
        )

    @functools.cached_property
    def _recorded(self) -> Found:
        file, frames, mask = self._file(), self.frames, self.mask
        frames = file.source("data", "frames") if frames is None else frames
        mask = file.source("mask", "mask") if mask is None and file and file.has("mask") else mask
        beamline = Beamline(self.propagation == "near", file=file, **{key: getattr(self, key) for key in LENGTHS})
        name, positions = (
            describe(self.scan if self.frames is None else frames, "frames"),
            name_of(self.positions, beamline),
        )
        scan, left_out = well_exposed(read_scan(frames, self.positions, self.probe, self.weights, mask, beamline), name)
        if scan.design.probe.ndim == 3 and self.blind is False:
            raise BadInput("ptychography: a probe with several modes makes the problem blind; leave out blind=False.")
        if self.probe is None or file:
            check_far_field(scan, name)
        if self.probe is None:
            check_overlap(scan.under(np.ones(scan.design.frame_shape)).design, positions)
            guess = search(scan)
            check_axes_with_no_probe(scan, guess.unexplained, positions)
            scan = starting_from(guess, scan, self.modes)
        check_overlap(scan.design, positions)
        if self.probe is not None or scan.design.spreads:
            check_axes(scan, positions)
        if left_out.size:
            name += f" (left out as empty or overexposed: {listed(list(map(str, left_out)))})"
        truth = None if self.truth is None else read_array(self.truth, "truth", allow_complex=True).values
        if truth is not None and truth.shape != scan.design.shape:
            raise BadInput(
                f"{describe(self.truth, 'truth')} has shape {truth.shape}, but the scan covers {scan.design.shape}."
            )
        return Found(scan, truth, name)

    def _file(self) -> Any:
        if self.scan is None:
            if missing := [key for key in FILES[:2] if getattr(self, key) is None]:
                raise BadInput(f"ptychography: name a scan, or frames and positions; {missing[0]} is missing.")
            return None
        if not file_name(self.scan) or "::" in self.scan:
            raise BadInput("ptychography: scan is the name of a whole CXI file. Give one array as frames.")
        from benchmark_utils.data.formats.cxi import CxiFile

        return CxiFile(self.scan)
