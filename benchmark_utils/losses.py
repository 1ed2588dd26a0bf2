"""Losses: the cost of each prediction, with its first two derivatives."""

import math
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.component import Component
from benchmark_utils.compiler.exponential import exp, log
from benchmark_utils.compiler.jit import kernel
from benchmark_utils.linalg.vectors import assign, fill

# Measurements handled at a time: few enough to stay in the first-level cache.
TILE = 512
# Of a count to its prediction.
LARGEST_RATIO = 1e6


class Loss(Component):
    """A sum over measurements. Methods work on the columns `lo:hi`, at most `TILE` of them.

    `targets` has one column per measurement. The methods see it, and any `parameters`, on `self`.
    """

    name: ClassVar[str]
    is_convex = False
    # Whether it is `0.5 * ‖z - y‖²`, so that the problem is one of least squares.
    is_quadratic = False
    # Whether `prox` is right. The one here serves any convex loss of a single row.
    has_prox = False
    # Whether it sees only the moduli of the predictions.
    is_even = False
    # Whether `curve` is the identity.
    has_unit_curvature = False
    # The largest value that `curve` can multiply by. Giving one declares the loss convex, unless it says otherwise.
    curvature_bound = math.inf
    # The open interval that predictions must lie in. The methods never see others, which cost infinity.
    domain: tuple[float, float] = (-math.inf, math.inf)
    # Where further digits are dear and would not show, the default tolerance of `solve`.
    tolerance: ClassVar[float | None] = None
    if TYPE_CHECKING:
        targets: ClassVar[Array2D]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "is_convex" not in vars(cls) and math.isfinite(vars(cls).get("curvature_bound", math.inf)):
            cls.is_convex = True

    def __init__(self, targets: Array, dtype: Any = np.float64, **parameters: Any) -> None:
        super().__init__(targets=np.require(np.atleast_2d(targets), dtype, ["C", "A", "W"]), **parameters)

    @property
    def typical_curvature(self) -> float:
        """A first guess, for preconditioners."""
        return self.curvature_bound if math.isfinite(self.curvature_bound) else 1.0

    @property
    def has_domain(self) -> bool:
        return any(map(math.isfinite, self.domain))

    @classmethod
    def best_constant(cls, means: Vector) -> Vector:
        """The prediction of least cost for targets with these means, or a guess at it."""
        return np.zeros(means.size) if cls.domain[0] < 0 < cls.domain[1] else means

    @staticmethod
    def least_costs(targets: Array2D) -> Any:
        """The least that each measurement can cost. Deviance is the cost above that."""
        return 0.0

    @staticmethod
    def expected(z: Array2D) -> Array2D:
        """The mean of the targets, given these predictions."""
        return z

    def evaluate(self, z: Array2D, slope: Array2D, lo: int, hi: int) -> float:
        """Return the cost, and write its derivative with respect to `z` into `slope`."""
        raise NotImplementedError

    def curve(self, z: Array2D, slope: Array2D, change: Array2D, out: Array2D, lo: int, hi: int) -> None:
        """Write the Hessian at `z` times `change` into the first columns of `out`."""
        raise NotImplementedError

    def prox(self, v: Array2D, step: float, z: Array2D, slope: Array2D, lo: int, hi: int) -> None:
        """Write the minimiser of `0.5 * ‖z - v‖² + step * loss(z)` into `z`. `slope` is room to work in."""
        (start, now, pull), (least, most) = (v[0, lo:hi], z[0, lo:hi], slope[0, lo:hi]), self.domain
        for i in range(now.size):
            # From outside the domain, go as far inside it.
            depth = min(1e-100 + max(least - start[i], start[i] - most), 0.5 * (most - least))
            inside = least + depth + 1e-9 * abs(least) if start[i] <= least else most - depth - 1e-9 * abs(most)
            now[i] = start[i] if least < start[i] < most else inside
        self.evaluate(z, slope, lo, hi)
        # Newton's method, with bisection wherever it would leave the interval known to hold the answer.
        low, high, curved = np.empty(hi - lo), np.empty(hi - lo), np.empty((1, hi - lo))
        for i in range(now.size):
            other = start[i] - step * pull[i]
            low[i], high[i] = max(min(now[i], other), least), min(max(now[i], other), most)
        for _ in range(1000):
            self.curve(z, slope, slope, curved, lo, hi)
            unsettled = 0
            for i in range(now.size):
                excess = now[i] - start[i] + step * pull[i]
                low[i], high[i] = now[i] if excess < 0.0 else low[i], now[i] if excess > 0.0 else high[i]
                moved = now[i] - excess / (1.0 + step * curved[0, i] / pull[i] if pull[i] else 1.0)
                enough = 1e-8 * (abs(now[i]) + abs(start[i]))
                is_close = not abs(moved - now[i]) > enough and least < moved < most
                now[i] = moved if is_close or low[i] < moved < high[i] else 0.5 * (low[i] + high[i])
                is_settled = is_close or not high[i] - low[i] > 1e-6 * enough
                unsettled += not is_settled
            if not unsettled:
                break
            self.evaluate(z, slope, lo, hi)

    def weigh(self, z: Array2D) -> None:
        """Multiply each measurement by its weight, if it has one."""


@kernel
def _copy_columns(change: Array2D, out: Array2D, lo: int, hi: int) -> None:
    for c in range(len(change)):
        assign(out[c, : hi - lo], change[c, lo:hi])


class Squared(Loss):
    """`0.5 * ‖z - y‖²`."""

    name = "squared"
    is_convex = is_quadratic = has_prox = has_unit_curvature = True
    curvature_bound = 1.0

    @staticmethod
    def best_constant(means: Vector) -> Vector:
        return means

    def evaluate(self, z: Array2D, slope: Array2D, lo: int, hi: int) -> float:
        total = 0.0
        for c in range(len(z)):
            zc, y, residual = z[c, lo:hi], self.targets[c, lo:hi], slope[c, lo:hi]
            for i in range(zc.size):
                difference = zc[i] - y[i]
                residual[i] = difference
                total += difference * difference
        return 0.5 * total

    def curve(self, z: Array2D, slope: Array2D, change: Array2D, out: Array2D, lo: int, hi: int) -> None:
        _copy_columns(change, out, lo, hi)

    def prox(self, v: Array2D, step: float, z: Array2D, slope: Array2D, lo: int, hi: int) -> None:
        for c in range(len(z)):
            start, y, result = v[c, lo:hi], self.targets[c, lo:hi], z[c, lo:hi]
            for i in range(y.size):
                result[i] = y[i] + (start[i] - y[i]) * (1.0 / (1.0 + step))


@kernel
def _log_of_product(factors: Vector) -> float:
    """The sum of logarithms of numbers from 1 to 1e9, with one `log` for many of them."""
    total = 0.0
    for start in range(0, factors.size, 32):
        product, group = 1.0, factors[start : start + 32]
        for i in range(group.size):
            product *= group[i]
        total += math.log(product)
    return total


def _log(values: Array) -> Array:
    """Finite at zero, for a class that never occurs."""
    return np.log(np.maximum(values, 1e-30))


class Logistic(Loss):
    """`log(1 + exp(z)) - y z`, for `y` in {0, 1}."""

    name = "logistic"
    is_convex = has_prox = True
    curvature_bound = 0.25

    @staticmethod
    def best_constant(means: Vector) -> Vector:
        return _log(means) - _log(1 - means)

    @staticmethod
    def expected(z: Array2D) -> Array2D:
        return np.exp(-np.logaddexp(0, -z))

    def evaluate(self, z: Array2D, slope: Array2D, lo: int, hi: int) -> float:
        logit, y, residual = z[0, lo:hi], self.targets[0, lo:hi], slope[0, lo:hi]
        # Each factor is at most 2, so a tile's product cannot overflow, and one log serves it.
        linear, product = 0.0, 1.0
        for i in range(logit.size):
            sign = 1.0 - 2.0 * y[i]
            margin = sign * logit[i]
            small = exp(-abs(margin))
            linear += 0.5 * (margin + abs(margin))
            product *= 1.0 + small
            residual[i] = sign * (1.0 if margin > 0.0 else small) / (1.0 + small)
        return linear + math.log(product)

    def curve(self, z: Array2D, slope: Array2D, change: Array2D, out: Array2D, lo: int, hi: int) -> None:
        residual, v, result = slope[0, lo:hi], change[0, lo:hi], out[0]
        for i in range(v.size):
            result[i] = abs(residual[i]) * (1.0 - abs(residual[i])) * v[i]


class Multinomial(Loss):
    """`logsumexp(z) - z[y]`. The targets are one-hot, a row per class."""

    name = "multinomial"
    is_convex = True
    curvature_bound = 0.5

    @staticmethod
    def best_constant(means: Vector) -> Vector:
        return _log(means) - _log(means).mean()

    @staticmethod
    def expected(z: Array2D) -> Array2D:
        return np.exp(z - np.logaddexp.reduce(z))

    def evaluate(self, z: Array2D, slope: Array2D, lo: int, hi: int) -> float:
        size = hi - lo
        peak, partition = np.empty(size), np.zeros(size)
        fill(peak, -math.inf)
        for c in range(len(z)):
            logit = z[c, lo:hi]
            for i in range(size):
                peak[i] = logit[i] if logit[i] > peak[i] else peak[i]
        linear = 0.0
        for c in range(len(z)):
            logit, y, power = z[c, lo:hi], self.targets[c, lo:hi], slope[c, lo:hi]
            for i in range(size):
                shifted = logit[i] - peak[i]
                value = exp(shifted)
                power[i] = value
                partition[i] += value
                linear -= y[i] * shifted
        for c in range(len(z)):
            y, residual = self.targets[c, lo:hi], slope[c, lo:hi]
            for i in range(size):
                residual[i] = residual[i] / partition[i] - y[i]
        return linear + _log_of_product(partition)

    def curve(self, z: Array2D, slope: Array2D, change: Array2D, out: Array2D, lo: int, hi: int) -> None:
        mean = np.zeros(hi - lo)
        for c in range(len(z)):
            residual, y, v = slope[c, lo:hi], self.targets[c, lo:hi], change[c, lo:hi]
            for i in range(v.size):
                mean[i] += (residual[i] + y[i]) * v[i]
        for c in range(len(z)):
            residual, y, v, result = slope[c, lo:hi], self.targets[c, lo:hi], change[c, lo:hi], out[c]
            for i in range(v.size):
                result[i] = (residual[i] + y[i]) * (v[i] - mean[i])


class Poisson(Loss):
    """`exp(z) - y z`, for counts `y`. Past `z = 100` it goes on as its tangent, so that no trial step overflows."""

    name = "poisson"
    is_convex = has_prox = True

    @property
    def typical_curvature(self) -> float:
        """The mean rate of any good fit."""
        return float(self.targets.mean()) or 1.0

    @staticmethod
    def best_constant(means: Vector) -> Vector:
        return _log(means)

    @staticmethod
    def least_costs(targets: Array2D) -> Any:
        return (targets * (1 - _log(targets))).sum(axis=0)

    @staticmethod
    def expected(z: Array2D) -> Array2D:
        return np.exp(z)

    def evaluate(self, z: Array2D, slope: Array2D, lo: int, hi: int) -> float:
        total = 0.0
        for c in range(len(z)):
            log_rate, y, residual = z[c, lo:hi], self.targets[c, lo:hi], slope[c, lo:hi]
            for i in range(y.size):
                capped = 100.0 if log_rate[i] > 100.0 else log_rate[i]
                rate = exp(capped)
                total += rate * (1.0 if log_rate[i] == capped else log_rate[i] - 99.0) - y[i] * log_rate[i]
                residual[i] = rate - y[i]
        return total

    def curve(self, z: Array2D, slope: Array2D, change: Array2D, out: Array2D, lo: int, hi: int) -> None:
        for c in range(len(z)):
            residual, y, v, result = slope[c, lo:hi], self.targets[c, lo:hi], change[c, lo:hi], out[c]
            for i in range(v.size):
                result[i] = abs(residual[i] + y[i]) * v[i]


class Counts(Loss):
    """`z - y + y log(y / z)` for counts `y`, where `z` is the prediction plus the `background`.

    Where `y / z` passes `LARGEST_RATIO` it goes on as its tangent, so that it is finite wherever a solver strays.
    Counts in float32 stay so.
    """

    name = "counts"
    is_convex = has_prox = True
    tolerance = 1e-3
    background: float

    def __init__(self, counts: Array, background: float = 0.0) -> None:
        super().__init__(counts, np.result_type(counts, np.float32), background=float(background))

    @property
    def typical_curvature(self) -> float:
        return 1 / (float(self.targets.mean()) or 1.0)

    def best_constant(self, means: Vector) -> Vector:  # type: ignore[override]
        return means - self.background

    def expected(self, z: Array2D) -> Array2D:  # type: ignore[override]
        return z + self.background

    def evaluate(self, z: Array2D, slope: Array2D, lo: int, hi: int) -> float:
        light, y, result = z[0, lo:hi], self.targets[0, lo:hi], slope[0, lo:hi]
        total = 0.0
        for i in range(y.size):
            rate = light[i] + self.background
            ratio = y[i] / max(rate, y[i] / LARGEST_RATIO, 1e-300)
            result[i] = 1.0 - ratio
            total += result[i] * rate + y[i] * log(ratio if y[i] else 1.0)
        return total

    def curve(self, z: Array2D, slope: Array2D, change: Array2D, out: Array2D, lo: int, hi: int) -> None:
        residual, y, v, result = slope[0, lo:hi], self.targets[0, lo:hi], change[0, lo:hi], out[0]
        for i in range(v.size):
            result[i] = (1.0 - residual[i]) ** 2 / y[i] * v[i] if y[i] else 0.0

    def prox(self, v: Array2D, step: float, z: Array2D, slope: Array2D, lo: int, hi: int) -> None:
        start, y, result = v[0, lo:hi], self.targets[0, lo:hi], z[0, lo:hi]
        for i in range(y.size):
            half = 0.5 * (start[i] + self.background - step)
            root = math.sqrt(half * half + step * y[i])
            result[i] = (half + root if half >= 0.0 else step * y[i] / (root - half)) - self.background


class Intensity(Loss):
    """`0.5 * (y - |z|²)²`. `z` has one row if it is real and two if it is complex."""

    name = "intensity"
    is_even = True

    def evaluate(self, z: Array2D, slope: Array2D, lo: int, hi: int) -> float:
        re, im, y, is_complex = z[0, lo:hi], z[-1, lo:hi], self.targets[0, lo:hi], len(z) - 1.0
        total = 0.0
        for c in range(len(z)):
            zc, result, total = z[c, lo:hi], slope[c, lo:hi], 0.0
            for i in range(y.size):
                excess = re[i] * re[i] + is_complex * im[i] * im[i] - y[i]
                result[i] = 2.0 * excess * zc[i]
                total += excess * excess
        return 0.5 * total

    def curve(self, z: Array2D, slope: Array2D, change: Array2D, out: Array2D, lo: int, hi: int) -> None:
        re, im, y = z[0, lo:hi], z[-1, lo:hi], self.targets[0, lo:hi]
        change_re, change_im, is_complex = change[0, lo:hi], change[-1, lo:hi], len(z) - 1.0
        for c in range(len(z)):
            zc, v, result = z[c, lo:hi], change[c, lo:hi], out[c]
            for i in range(y.size):
                excess = re[i] * re[i] + is_complex * im[i] * im[i] - y[i]
                along = re[i] * change_re[i] + is_complex * im[i] * change_im[i]
                result[i] = 2.0 * excess * v[i] + 4.0 * along * zc[i]


class Amplitude(Loss):
    """`0.5 * (|z| - a)²` for amplitudes `a`, each term weighted by `|z| / (|z| + beta * a)`.

    As in the classical methods, `slope` holds the weights fixed, and `curve` the phases too: that bounds the
    Hessian from above. Amplitudes in float32 stay so.
    """

    name = "amplitude"
    is_convex = False
    is_even = has_prox = has_unit_curvature = True
    curvature_bound = 1.0
    beta: float

    def __init__(self, amplitudes: Array, beta: float = 0.0) -> None:
        super().__init__(amplitudes, np.result_type(amplitudes, np.float32), beta=beta)

    @classmethod
    def of_intensities(cls, intensities: Array, beta: float = 0.0) -> Self:
        return cls(np.sqrt(np.maximum(intensities, 0.0)), beta)

    @classmethod
    def like(cls, loss: Loss, beta: float = 0.0) -> Self:
        """The amplitude loss on the data of a loss on intensities or amplitudes."""
        return (cls if isinstance(loss, Amplitude) else cls.of_intensities)(loss.targets, beta)

    def evaluate(self, z: Array2D, slope: Array2D, lo: int, hi: int) -> float:
        re, im, is_complex = z[0, lo:hi], z[-1, lo:hi], len(z) - 1.0
        amplitude, beta, total = self.targets[0, lo:hi], self.beta, 0.0
        for c in range(len(z)):
            zc, result, total = z[c, lo:hi], slope[c, lo:hi], 0.0
            for i in range(zc.size):
                modulus = math.sqrt(re[i] * re[i] + is_complex * im[i] * im[i])
                excess = modulus - amplitude[i]
                ratio = excess / (modulus + beta * amplitude[i]) if modulus > 0.0 else 0.0
                result[i] = ratio * zc[i]
                total += ratio * modulus * excess if beta else excess * excess
        return 0.5 * total

    def curve(self, z: Array2D, slope: Array2D, change: Array2D, out: Array2D, lo: int, hi: int) -> None:
        _copy_columns(change, out, lo, hi)

    def prox(self, v: Array2D, step: float, z: Array2D, slope: Array2D, lo: int, hi: int) -> None:
        re, im, is_complex, amplitude = v[0, lo:hi], v[-1, lo:hi], len(z) - 1.0, self.targets[0, lo:hi]
        for c in range(len(z)):
            start, result = v[c, lo:hi], z[c, lo:hi]
            for i in range(start.size):
                modulus = math.sqrt(re[i] * re[i] + is_complex * im[i] * im[i])
                phase = start[i] / modulus if modulus > 0.0 else 1.0 - c
                result[i] = phase * (amplitude[i] + (modulus - amplitude[i]) * (1.0 / (1.0 + step)))
