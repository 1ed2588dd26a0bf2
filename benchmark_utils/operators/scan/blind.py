"""Blind ptychography: the probe's modes, and perhaps the positions, are unknowns beside the object."""

import dataclasses
import math
from typing import Any, Self

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector, as_vector
from benchmark_utils.losses import Loss
from benchmark_utils.operators.base import Operator, Route
from benchmark_utils.operators.scan import Ptychography
from benchmark_utils.operators.scan.alignment import aligned
from benchmark_utils.operators.scan.frames import REACH, Freedom
from benchmark_utils.operators.scan.geometry import floored, power_of, sum_of_windows, sums_under
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.problem import Problem

NOT_LINEAR = "A blind scan has no linear A. Use f.value, f.data_term and f.prox, or add LINEAR to the solver's needs."
# The blocks share each residual, so together they curve more than any does alone.
_OBJECT, _PROBE, _POSITIONS = 2.0, 1.3, 2.0


@dataclasses.dataclass(frozen=True)
class BlindScan(Ptychography):
    """The unknowns are the object, then the modes, then any moves of the positions. `probe` is where the modes start.

    The modes are scaled to the power of `probe` before they are used. Otherwise a fainter object under a stronger probe
    would always lower the penalty. Each block is in units that make it curve about as much as the object does.
    """

    # What an entry of the modes, and of the moves, is multiplied by at the start. With no scale, nothing moves.
    probe_scale: float = 1.0
    position_scale: float = 0.0
    # About the curvature along a position, in pixels.
    stiffness: float = 0.0
    kind = "blind scan"
    is_linear = False

    @classmethod
    def of(cls, design: Ptychography, slope: float = 0.0) -> Self:
        """Positions are unknowns if the object's root mean square `slope` under the probe is given."""
        light, stiffness = design.illumination().max(), power_of(design.modes).sum() * slope**2
        scales = math.sqrt(light / len(design.corners)), math.sqrt(light / (3 * stiffness or math.inf))
        return cls(**vars(design), probe_scale=scales[0], position_scale=scales[1], stiffness=float(stiffness))

    @property
    def freedom(self) -> Freedom:
        return Freedom(math.sqrt(power_of(self.modes).sum()), self.position_scale, self.indices)

    @property
    def unknowns(self) -> int:
        return self.size + 2 * self.probe.size + (self.places.size if self.position_scale else 0)

    def joined(self, image: Array, modes: Array, places: Array) -> Vector:
        """The object takes up any change in the modes' power."""
        gain = self._gain(modes)
        moves = (places - self.places).ravel() / self.position_scale if self.position_scale else []
        return np.concatenate([as_vector(image / gain + 0j), as_vector(modes * (gain / self.probe_scale) + 0j), moves])

    def parts(self, x: Array) -> tuple[Array, Array, Array]:
        entries, moves = np.split(x[self.size :], [2 * self.probe.size])
        modes = entries.view(np.result_type(x, 1j)).reshape(self.modes.shape)
        places, last = self.places, np.subtract(self.shape, self.frame_shape)
        if moves.size:
            places = (places + self.position_scale * moves.reshape(-1, 2)).clip(-REACH, last + REACH)
        return super().parts(x)[0], modes * self._gain(modes), places

    def _gain(self, entries: Array) -> float:
        return self.freedom.probe_norm / math.sqrt(power_of(entries).sum())

    def solution(self, x: Vector) -> dict[str, Array]:
        image, modes, places = self.parts(x)
        return {
            "x": image,
            "probe": orthogonal(modes) if len(modes) > 1 else modes[0],
            "positions": places + self.origin,
        }

    def comparable(self, x: Vector, other: Vector) -> tuple[Vector, Vector]:
        image, wanted = (Ptychography.parts(self, each)[0] for each in (x, other))
        return super().comparable(as_vector(aligned(image, wanted, self.lit())), other)

    def for_report(self) -> dict[str, Any]:
        return super().for_report() | {"given_positions": self.places + self.origin}

    def curvatures(self, x: Vector, subsets: int = 1) -> Vector:
        (image, modes, _), geometry = self.parts(x), self.geometry
        gain = self._gain(x[self.size :][: 2 * modes.size].view(complex).reshape(modes.shape))
        seen = sum_of_windows(power_of(image[None]), geometry.corners, *self.frame_shape)
        blocks = [
            _OBJECT * self._object_curvatures(geometry._replace(probes=modes), subsets),
            _PROBE * gain**2 * np.tile(np.repeat(floored(seen), 2), len(modes)),
        ]
        if self.position_scale:
            slopes = (power_of(np.diff(image, axis=axis, append=image.take([-1], axis))[None]) for axis in (0, 1))
            stiffness = np.transpose([sums_under(power_of(modes), each, self.places.astype(float)) for each in slopes])
            # Over a flat part of the object, or one not yet found, a frame says little of where it is.
            blocks.append(_POSITIONS * subsets * self.position_scale**2 * (stiffness.ravel() + 0.3 * self.stiffness))
        return np.concatenate(blocks)

    def default_solver(self, problem: Problem, is_repeated: bool = False) -> str:
        return "OSM" if isinstance(problem.penalty.bare, TV) else "APGM"

    def prepare(self, narrow: bool = False) -> Operator:
        raise NotImplementedError(NOT_LINEAR)

    def route(self, loss: Loss, weights: Array | None, narrow: bool, horizon: float) -> Route:
        bound = _OBJECT * self.probe_scale**2 * len(self.places) * (1.0 if weights is None else float(weights.max()))
        operator = Joint(inner=(inner := super().route(loss, weights, narrow, horizon).operator), bound=bound)
        operator.is_narrow = inner.is_narrow
        return Route(operator, operator, None, (2, 0))


def orthogonal(modes: Array) -> Array:
    """The mixtures that give the same frames and do not overlap, strongest first."""
    rows = modes.reshape(len(modes), -1)
    mixtures = np.linalg.eigh(np.nan_to_num(rows @ rows.conj().T))[1][:, ::-1]
    return (mixtures.conj().T @ rows).reshape(modes.shape)


class Joint(Operator):
    """In place of `AᵀA` it has a `bound` on the curvature at the start, from which solvers take steps."""

    inner: Operator
    bound: float

    def forward(self, x: Vector, z: Array2D) -> None:
        raise NotImplementedError(NOT_LINEAR)

    def adjoint(self, z: Array2D) -> Vector:
        raise NotImplementedError(NOT_LINEAR)

    def cost(self, loss: Loss, x: Vector, z: Array2D, slope: Array2D) -> float:
        return self.inner.cost(loss, x, z, slope)

    def pull_back(self, loss: Loss, x: Vector, z: Array2D, slope: Array2D) -> tuple[float, Vector]:
        return self.inner.pull_back(loss, x, z, slope)

    def gram_times(self, loss: Loss, v: Vector, z: Array2D) -> Vector:
        return self.bound * v
