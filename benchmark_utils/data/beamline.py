"""From a beamline's lengths, in metres, to the object's pixels."""

from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.errors import BadInput


class Optics(NamedTuple):
    """As `Ptychography` has them."""

    spreads: tuple[float, ...] = ()
    spacings: tuple[float, ...] = ()
    # A translation of the sample times this is the move of a window, in rows and columns.
    to_pixels: Array | None = None


class Beamline(NamedTuple):
    """The user's parameters, and the `CxiFile` that has any others."""

    is_near: bool = False
    wavelength: float | None = None
    distance: float | None = None
    detector_pixel: float | None = None
    focus: float | None = None
    file: Any = None

    def optics(self, frame_shape: tuple[int, ...], is_needed: bool) -> Optics:
        """Unless they are needed, the lengths only give pictures their scale."""
        try:
            wavelength, distance, basis = self._lengths()
        except BadInput:
            if is_needed or self.is_near:
                raise
            return Optics()
        steps = np.linalg.norm(basis, axis=1)
        if self.is_near:
            # A cone beam's picture is a parallel beam's, magnified, from nearer by as much.
            magnification = 1 + distance / self.focus if self.focus else 1.0
            if not magnification:
                raise BadInput("ptychography: focus is where the detector is, so there is no picture.")
            pixels = steps / magnification
            spreads = wavelength * distance / magnification / pixels**2
        else:
            pixels, spreads = wavelength * distance / (steps * frame_shape), np.empty(0)
        return Optics(tuple(spreads.tolist()), tuple((1e6 * abs(pixels)).tolist()), -basis.T / (steps * pixels))

    def _lengths(self) -> tuple[float, float, Array]:
        if self.file:
            wavelength, distance = self.wavelength or self.file.wavelength(), self.distance or self.file.distance()
            return wavelength, distance, self.file.basis(self.detector_pixel)
        if not (self.wavelength and self.distance and self.detector_pixel):
            raise BadInput("ptychography: the near field needs a scan, or wavelength, distance and detector_pixel.")
        return self.wavelength, self.distance, self.detector_pixel * np.eye(2, 3)
