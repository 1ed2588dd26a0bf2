"""A scan's positions: in pixels, or as the sample's translations in a CXI file."""

import math
from typing import Any

import numpy as np
import scipy.spatial

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import describe, read_array
from benchmark_utils.data.beamline import Beamline
from benchmark_utils.data.sizes import require_memory
from benchmark_utils.errors import BadInput
from benchmark_utils.operators.scan import Ptychography
from benchmark_utils.operators.scan.geometry import power_of
from benchmark_utils.operators.scan.recorded import enclosed, spot_width

# Fractions of a pixel below this are the rounding of a file's numbers.
_ROUNDING = 1e-3


def last_axes(values: Array, count: int) -> Array:
    return values.reshape(values.shape[-count:]) if math.prod(values.shape[:-count]) == 1 else values


def name_of(source: Any, beamline: Beamline) -> str:
    return beamline.file.source("translation", "positions") if source is None else describe(source, "positions")


def read_design(source: Any, beamline: Beamline, probe: Array, count: int, frames: str) -> Ptychography:
    """For `count` frames, at the positions in `source` or else in the beamline's file."""
    name, shape = name_of(source, beamline), probe.shape[-2:]
    spreads, spacings, to_pixels = beamline.optics(shape, is_needed=source is None)
    positions = (
        beamline.file.translations() @ to_pixels if source is None else last_axes(read_array(source, name).values, 2)
    )
    if positions.shape != (count, 2):
        found = f"{len(positions)} translations" if source is None else f"shape {positions.shape}"
        raise BadInput(f"{name} has {found}; the {count} frames of {frames} need ({count}, 2) positions.")
    _check_span(positions, spot_width(probe), name, source is None)

    # A fraction that all positions share is only a choice of origin.
    steps = positions - positions[0]
    is_whole = abs(steps - np.rint(steps)).max() < _ROUNDING
    places, (height, width) = enclosed(np.rint(steps) if is_whole else positions, shape)
    cause = f"{frames}, with positions that span {height:.0f} × {width:.0f} pixels,"
    if height * width > 100 * (pixels := count * math.prod(shape)):
        question = "translations in metres" if source is None else "positions in pixels"
        raise BadInput(f"{cause} would light under 1% of the object: the frames do not overlap. Are the {question}?")
    require_memory(12 * pixels + 800 * height * width, cause)
    origin = tuple((positions[0] - places[0]).tolist())
    return Ptychography(probe, places, (height, width), None, origin, spreads, spacings)


def _check_span(positions: Array, width: float, name: str, are_translations: bool) -> None:
    span = np.ptp(positions, axis=0).max()
    distinct, rounded = (len(np.unique(points, axis=0)) for points in (positions, np.rint(positions)))
    # Whole numbers are pixels. Others must move the spot by a fair share of its width, in steps that outlast rounding.
    least = 1 if (positions % 1 == 0).all() else max(1, width if rounded < 0.75 * distinct else width / 4)
    if len(positions) == 1 or span >= least:
        return
    if are_translations:
        raise BadInput(
            f"{name} moves the sample by only {span:.3g} of the object's pixels. "
            "Check its units, the distance and the wavelength, and in the near field the focus."
        )
    raise BadInput(
        f"{name} spans {span:.3g}, too little for a spot {width:.0f} pixels wide: the positions look to be in "
        f"{'metres' if span < 1e-3 else 'microns or millimetres'}. Divide them by the size of the object's pixel."
    )


def check_overlap(design: Ptychography, name: str) -> None:
    """By the light that a typical frame shares with the nearest."""
    points, power = np.unique(design.corners, axis=0), power_of(design.modes)
    if len(points) < 2:
        return
    steps = points[scipy.spatial.KDTree(points).query(points, 2)[1][:, 1]] - points
    shared = np.fft.irfft2(abs(np.fft.rfft2(power, 2 * np.array(power.shape))) ** 2)
    rows, columns = np.rint(steps).clip(np.negative(power.shape), power.shape).astype(int).T
    if np.median(shared[rows, columns]) < 0.01 * shared[0, 0]:
        raise BadInput(
            f"{name}: the frames do not overlap. Neighbours are {np.median(np.hypot(*steps.T)):.0f} pixels apart, and "
            f"the lit spot is at most {spot_width(design.probe):.0f} wide. Check the units of the positions."
        )
