"""Where a CXI file keeps the parts of a scan, and their units."""

import math
import re

import h5py
import numpy as np
import scipy.constants

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import read_array
from benchmark_utils.data.files import reading
from benchmark_utils.errors import BadInput

_DETECTOR, _SOURCE, _DATA = "entry_1/instrument_1/detector_1", "entry_1/instrument_1/source_1", "entry_1/data_1"
# The specification's own place comes first.
_PLACES = {
    "data": (_DETECTOR, _DATA),
    "mask": (_DETECTOR, _DATA),
    "translation": ("entry_1/sample_1/geometry_1", _DATA, _DETECTOR),
    **dict.fromkeys(("wavelength", "energy"), (_SOURCE,)),
    **dict.fromkeys(("distance", "corner_position", "basis_vectors", "x_pixel_size", "y_pixel_size"), (_DETECTOR,)),
}
_METRES = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "µm": 1e-6, "μm": 1e-6, "nm": 1e-9, "a": 1e-10, "å": 1e-10}
_METRES |= {"millim": 1e-3, "microm": 1e-6, "micron": 1e-6, "nanom": 1e-9, "angstrom": 1e-10}
_JOULES = {"j": 1.0, "joule": 1.0, "ev": scipy.constants.eV, "kev": 1e3 * scipy.constants.eV}


def _text(value: object) -> str:
    item = np.ravel(np.asarray(value))[0]
    return item.decode(errors="replace") if isinstance(item, bytes) else str(item)


class CxiFile:
    def __init__(self, name: str) -> None:
        self.name, self._paths, self._units = name, dict[str, str](), dict[str, str]()
        with reading(name) as path, h5py.File(path, "r") as file:
            for part, groups in _PLACES.items():
                # A broken link counts, so that reading it says what is missing.
                if paths := [f"{group}/{part}" for group in groups if part in file.get(group, ())]:
                    unit = getattr(file.get(paths[0]), "attrs", {}).get("units", "")
                    self._paths[part], self._units[part] = paths[0], _text(unit)

    def has(self, part: str) -> bool:
        return part in self._paths

    def source(self, part: str, parameter: str) -> str:
        """The name of an array that is needed unless the user gives this `parameter`."""
        if not self.has(part):
            raise BadInput(f"{self.name}: {_PLACES[part][0]}/{part} is missing. Add it, or give {parameter}.")
        return f"{self.name}::{self._paths[part]}"

    def translations(self) -> Array:
        """The sample's positions in metres, as (frames, 3)."""
        values = np.atleast_2d(self._in_si_units("translation", "positions"))
        values = values.T if len(values) in (2, 3) and values.shape[-1] not in (2, 3) else values
        if values.ndim != 2 or values.shape[1] not in (2, 3):
            raise BadInput(f"{self.source('translation', '')} has shape {values.shape}; it must be (frames, 3).")
        return np.pad(values, [(0, 0), (0, 3 - values.shape[1])])

    def wavelength(self) -> float:
        if self.has("wavelength") or not self.has("energy"):
            return self._number("wavelength", "wavelength", 1e-13, 1e-2)
        return scipy.constants.h * scipy.constants.c / self._number("energy", "wavelength", 1e-23, 1e-12)

    def distance(self) -> float:
        if self.has("distance") or not self.has("corner_position"):
            return self._number("distance", "distance", 1e-6, 100)
        return abs(self._in_si_units("corner_position", "distance").flat[-1]) or self._number(
            "distance", "distance", 0, 0
        )

    def basis(self, pixel: float | None) -> Array:
        """The detector's steps along its row index and its column index, in metres. `pixel` overrides their length."""
        if not self.has("basis_vectors"):
            # Square pixels are often given once.
            sizes = [part for part in ("y_pixel_size", "x_pixel_size") if self.has(part)] or ["x_pixel_size"]
            down, along = (pixel or self._number(sizes[k], "detector_pixel", 1e-8, 1e-2) for k in (0, -1))
            return np.array([[0, -down, 0], [-along, 0, 0]])
        values = self._in_si_units("basis_vectors", "detector_pixel")
        values = values.mean(axis=0) if values.ndim == 3 else values
        values = values.T if values.shape == (3, 2) else values
        if values.shape != (2, 3) or not np.cross(*values).any():
            raise BadInput(f"{self.source('basis_vectors', '')} must be two vectors of three numbers, not in line.")
        lengths = np.linalg.norm(values, axis=1)
        if lengths.max() > 1e-2:
            # They are only directions.
            lengths = np.array(
                [pixel or self._number(f"{axis}_pixel_size", "detector_pixel", 1e-8, 1e-2) for axis in "yx"]
            )
        return values / np.linalg.norm(values, axis=1, keepdims=True) * (pixel or lengths[:, None])

    def _in_si_units(self, part: str, parameter: str) -> Array:
        source, factors = self.source(part, parameter), _JOULES if part == "energy" else _METRES
        unit = re.sub("met(er|re)$", "m", self._units[part].strip().lower().removesuffix("s"))
        if unit and unit not in factors:
            usual = "J, eV or keV" if part == "energy" else "m, mm, um or nm"
            raise BadInput(f"{source} has the units {self._units[part]!r}. Use {usual}.")
        return read_array(source).values * factors.get(unit, 1.0)

    def _number(self, part: str, parameter: str, least: float, most: float) -> float:
        """It may be recorded for each frame."""
        values = self._in_si_units(part, parameter)
        if not least < (value := float(values.mean())) < most or not math.isclose(values.min(), value, rel_tol=0.01):
            found = " to ".join(dict.fromkeys(f"{end:.4g}" for end in (values.min(), values.max())))
            raise BadInput(
                f"{self.source(part, parameter)} is {found} "
                f"{'joules' if part == 'energy' else 'metres'}, which cannot be right for one scan. "
                f"Correct it or its attribute units, or give {parameter} in metres."
            )
        return value
