"""Ptychography: a probe times each of many overlapping windows of a complex object, as a detector sees it."""

import dataclasses
import functools
from typing import Any, Self

import numpy as np
from scipy.ndimage import maximum_filter

from benchmark_utils.axes import Axis
from benchmark_utils.compiler.arrays import Array, Vector, as_vector
from benchmark_utils.compiler.threads import share
from benchmark_utils.operators.base import Products
from benchmark_utils.operators.scan.framed import Framed
from benchmark_utils.operators.scan.geometry import FAR_FIELD, Geometry, floored, fresnel_transfer, illumination
from benchmark_utils.operators.scan.numpy_form import NumpyScan
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.problem import Problem

# NumPy takes a scan in batches of about this many pixels, which stay in the cache.
_BATCH = 2**17


@dataclasses.dataclass(frozen=True)
class Ptychography(Framed):
    """`z[j] = D(probe * x[window j])`, where `D` is the unitary FFT, or in the near field Fresnel's propagator."""

    probe: Array
    # For each frame that was recorded, the row and column of its window's first pixel. They may hold fractions.
    places: Array
    image_shape: tuple[int, int]
    # Which of those frames are measurements here. None stands for all.
    frames: Array | None = None
    # The object's first pixel, among the user's positions.
    origin: tuple[float, ...] = (0.0, 0.0)
    # In the near field, those of `fresnel_transfer`.
    spreads: tuple[float, ...] = ()
    # The object's pixel in µm, if it is known.
    spacings: tuple[float, ...] = ()
    kind = "scan"
    is_complex = True

    @property
    def corners(self) -> Array:
        return self.places if self.frames is None else self.places[self.frames]

    @property
    def indices(self) -> Array:
        return np.arange(len(self.places)) if self.frames is None else self.frames

    @property
    def frame_shape(self) -> tuple[int, ...]:
        return self.probe.shape[-2:]

    @property
    def modes(self) -> Array:
        return self.probe.reshape(-1, *self.frame_shape)

    @property
    def geometry(self) -> Geometry:
        transfer = fresnel_transfer(self.frame_shape, self.spreads) if self.spreads else FAR_FIELD
        return Geometry(self.modes, self.corners.astype(float), *self.image_shape, 2, len(self.modes), transfer)

    @property
    def axes(self) -> tuple[Axis, ...]:
        return tuple(Axis("space", spacing) for spacing in self.spacings or (1.0, 1.0))

    @property
    def notes(self) -> dict[str, Any]:
        return {"unit": "µm"} if self.spacings else {}

    def solution(self, x: Vector) -> dict[str, Array]:
        return super().solution(x) | {"probe": self.probe, "positions": self.places + self.origin}

    def illumination(self) -> Array:
        return illumination(self.geometry)

    def lit(self) -> Array:
        """The pixels that get a tenth of the light that a typical photon's pixel does."""
        light = self.illumination()
        return light > 0.1 * np.average(light, weights=light)

    def comparable(self, x: Vector, other: Vector) -> tuple[Vector, Vector]:
        is_lit = np.repeat(self.lit(), 2)
        return x[: self.size][is_lit], other[: self.size][is_lit]

    def for_report(self) -> dict[str, Any]:
        return {"lit": self.lit()}

    def curvatures(self, x: Vector, subsets: int = 1) -> Vector:
        """For each unknown, a bound on the amplitude loss's curvature near `x`, in any one of so many blocks."""
        return self._object_curvatures(self.geometry, subsets)

    def _object_curvatures(self, geometry: Geometry, subsets: int) -> Vector:
        parts = (geometry.corners[slice(*share(len(geometry.corners), k, subsets))] for k in range(subsets))
        light = functools.reduce(np.maximum, (illumination(geometry._replace(corners=part)) for part in parts))
        if self.freedom.position_scale or (geometry.corners % 1).any():
            # Interpolation carries light a little way beyond a sharp edge of the probe.
            light = np.maximum(light, 0.6 * maximum_filter(light, 5))
        return np.repeat(floored(subsets * light), 2)

    def column_scales(self) -> Vector:
        return np.sqrt(self.curvatures(self.start()))

    def start(self) -> Vector:
        return self.joined(np.ones(self.shape), self.modes, self.places)

    def parts(self, x: Array) -> tuple[Array, Array, Array]:
        """The object, the modes and the places that `x` stands for."""
        return x[: self.size].view(np.result_type(x, 1j)).reshape(self.shape), self.modes, self.places

    def joined(self, image: Array, modes: Array, places: Array) -> Vector:
        """The unknowns that stand for these."""
        return as_vector(image + 0j)

    def default_solver(self, problem: Problem, is_repeated: bool = False) -> str:
        return "PAPGM" if isinstance(problem.penalty.bare, TV) else "APGM"

    def with_frames(self, chosen: Any) -> Self:
        return dataclasses.replace(self, frames=self.indices[chosen])

    @property
    def numpy_batches(self) -> int:
        """Each batch returns a whole object, so it should not be much smaller than one."""
        return min(-(-self.output_shape[1] // max(_BATCH, self.size // 2)), self.max_blocks)

    def in_numpy(self, dtype: Any) -> Products:
        scan = NumpyScan(self.geometry, dtype)
        probe, conjugate = self.probe.astype(scan.kind), self.probe.conj().astype(scan.kind)

        def forward(x: Array) -> Array:
            waves = scan.windows(scan.padded(x.view(scan.kind).reshape(self.shape)), self.corners)
            waves *= probe
            return scan.propagate(waves).reshape(1, -1)

        def adjoint(z: Array) -> Array:
            waves, total = scan.propagate(z.reshape(-1, *probe.shape), back=True), scan.empty_object()
            waves *= conjugate
            scan.add_windows(total, waves, self.corners)
            return scan.folded(total).ravel().view(dtype)

        return Products(forward, adjoint)
