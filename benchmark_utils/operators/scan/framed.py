"""What a scan and coded diffraction share: each frame is the Fourier transform of a probe times a window."""

import abc
import functools
from typing import Any, Self

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector, as_vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.compiler.threads import share
from benchmark_utils.linalg.vectors import assign, dot, largest_magnitude, squared_distance
from benchmark_utils.losses import Amplitude, Intensity, Loss
from benchmark_utils.operators.base import Design, Operator, Route, stencil_of
from benchmark_utils.operators.scan.frames import NO_DATA, Freedom, Measured, Mode, Scan, scan_for
from benchmark_utils.operators.scan.geometry import Geometry, illumination
from benchmark_utils.operators.scan.sweep import sweep
from benchmark_utils.penalties.base import Penalty


class Framed(Design):
    """A design that is only its `geometry`."""

    may_have_large_mean = False

    @property
    @abc.abstractmethod
    def geometry(self) -> Geometry: ...

    @property
    def freedom(self) -> Freedom:
        return Freedom()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.geometry.height, self.geometry.width

    @property
    def output_shape(self) -> tuple[int, int]:
        return 2, self.max_blocks * self.geometry.probes[0].size

    @property
    def max_blocks(self) -> int:
        return len(self.geometry.corners)

    def prepare(self, narrow: bool = False) -> Operator:
        return Frames(scan_for(self.geometry, np.float64))

    def route(self, loss: Loss, weights: Array | None, narrow: bool, horizon: float) -> Route:
        """Under these two losses, an operator that meets the targets frame by frame, and stores no predictions."""
        if type(loss) not in (Amplitude, Intensity):
            return super().route(loss, weights, narrow, horizon)
        targets, every = loss.targets[0], np.empty(0) if weights is None else as_vector(weights)
        singles, doubles = (targets, NO_DATA.doubles) if targets.dtype == np.float32 else (NO_DATA.singles, targets)
        measured = Measured(singles, doubles, every, loss.fields.get("beta", 0.0), type(loss) is Intensity)
        scan = functools.partial(scan_for, self.geometry, freedom=self.freedom)
        rough = {"rough": scan(np.float32), "previous": np.full(self.unknowns, np.inf)} if narrow else {}
        operator = (TwoPrecisions if narrow else FusedFrames)(scan(np.float64), measured, **rough)
        return Route(operator, operator, None, self.output_shape)

    def block(self, index: int, count: int, targets: Array2D) -> tuple[Design, Array2D]:
        (lo, hi), size = share(self.max_blocks, index, count), self.geometry.probes[0].size
        return self.with_frames(slice(lo, hi)), targets[:, lo * size : hi * size]

    @abc.abstractmethod
    def with_frames(self, chosen: Any) -> Self: ...


@jit
def _over_light(geometry: Geometry, b: Vector, more: float, least_share: float) -> Vector:
    light, x, parts = illumination(geometry).reshape(-1), b.copy(), geometry.channels
    least = least_share * largest_magnitude(light)
    for i in range(light.size):
        for c in range(parts):
            x[parts * i + c] /= max(light[i] + more, least)
    return x


class Frames(Operator):
    scan: Scan
    measured: Measured

    def __init__(self, scan: Scan, measured: Measured = NO_DATA, **fields: Any) -> None:
        super().__init__(scan=scan, measured=measured, **fields)

    def forward(self, x: Vector, z: Array2D) -> None:
        sweep(self.scan, self.measured, x, z, Mode.FORWARD)

    def adjoint(self, z: Array2D) -> Vector:
        return sweep(self.scan, self.measured, z[0], z, Mode.ADJOINT)[1]

    def solve_normal(self, penalty: Penalty, b: Vector, rho: float) -> Vector:
        stencil = stencil_of(penalty, b.size)
        if self.scan.margin or (rho and largest_magnitude(stencil[1:])):
            return np.empty(0)
        return _over_light(self.scan.geometry, b, rho * stencil[0], 1e-12)

    def precondition_normal(self, penalty: Penalty, b: Vector, rho: float) -> Vector:
        return _over_light(self.scan.geometry, b, rho * stencil_of(penalty, b.size)[0], 1e-6)


class FusedFrames(Frames):
    def cost(self, loss: Loss, x: Vector, z: Array2D, slope: Array2D) -> float:
        return sweep(self.scan, self.measured, x, z, Mode.COST)[0]

    def pull_back(self, loss: Loss, x: Vector, z: Array2D, slope: Array2D) -> tuple[float, Vector]:
        return sweep(self.scan, self.measured, x, z, Mode.GRADIENT)

    def gram_times(self, loss: Loss, v: Vector, z: Array2D) -> Vector:
        singles, doubles, weights, _, _ = self.measured
        return sweep(self.scan, Measured(singles[:0], doubles[:0], weights, 0.0, False), v, z, Mode.GRADIENT)[1]


class TwoPrecisions(FusedFrames):
    """Gradients in float32, while the steps are long enough for its rounding not to show."""

    is_narrow = True
    rough: Scan
    previous: Vector

    def pull_back(self, loss: Loss, x: Vector, z: Array2D, slope: Array2D) -> tuple[float, Vector]:
        energy = dot(x, x)
        # A loss's slope may be cubic in `x`, and must stay within the range of float32.
        is_enough = 1e-16 < energy / x.size < 1e16 and squared_distance(x, self.previous) >= 1e-11 * energy
        assign(self.previous, x)
        if is_enough:
            return sweep(self.rough, self.measured, x, z, Mode.GRADIENT)
        return sweep(self.scan, self.measured, x, z, Mode.GRADIENT)
