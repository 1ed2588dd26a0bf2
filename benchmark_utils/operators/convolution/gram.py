"""Least squares on a kernel, through `AᵀA` and `Aᵀy`, so that a product no longer depends on the samples."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.operators.base import Operator, Route
from benchmark_utils.operators.convolution.correlation.choice import cheapest_way, correlations
from benchmark_utils.operators.convolution.diagonals import Diagonals, find_edges
from benchmark_utils.operators.convolution.normal import Border, DenseNormal, QuadraticForm, ToeplitzNormal
from benchmark_utils.operators.convolution.passes import cheapest_pass, fastest_operator

if TYPE_CHECKING:
    from benchmark_utils.operators.convolution import Convolution
# The most channels × taps for which the matrix is stored to save time, and to be factored.
LARGEST_DENSE, LARGEST_FACTORED = 1024, 4096
# The least that a set-up takes, in nanoseconds.
_OVERHEAD = 80_000


class GramPlan(NamedTuple):
    """Costs are in nanoseconds. A product replaces a forward and an adjoint pass."""

    is_dense: bool
    set_up: float
    product: float
    # Whether to solve with the matrix by factoring it, as opposed to iterating.
    is_factored: bool = False


def plan(design: "Convolution", weights: Array | None, horizon: float) -> GramPlan | None:
    """The cheapest way to make `horizon` passes' worth of products, unless that is to make the passes.

    An endless horizon asks for the matrix itself. Weights that change too often leave no way but the passes.
    """
    if horizon * design.nanoseconds <= _OVERHEAD:
        return None
    (outputs, channels, taps), signals = design.shape, len(design.signals)
    size, changes = channels * taps, 0 if weights is None else int(np.count_nonzero(weights[1:] != weights[:-1]))
    # Each change keeps a window of the inputs.
    if (changes - 2 * signals) * size > max(2**22, design.signals.size):
        return None
    edges = 2 * signals + changes
    set_up = _OVERHEAD + cheapest_way(outputs + channels + design.intercept, channels, taps, signals, design.samples)[0]
    plans = []
    if size <= (LARGEST_FACTORED if horizon == math.inf else LARGEST_DENSE):
        product = 500 + outputs * size * (1 + size * (0.05 if size < 350 or outputs > 2 else 0.12))
        filling = size**2 * (1 + 0.05 * edges) + 3 * size * edges
        is_factored = (horizon == math.inf and size <= LARGEST_DENSE) or size**2 < 4000 + 250 * outputs
        plans.append(GramPlan(True, set_up + filling, product, is_factored))
    if taps > 1 and not (plans and horizon == math.inf):
        product = (
            1000 + cheapest_pass(*design.shape, channels, taps)[1] + 2 * cheapest_pass(*design.shape, edges, taps)[1]
        )
        plans.append(GramPlan(False, set_up + 150_000 + 2 * product, product))
    horizon = min(horizon, 1e9)
    if not plans:
        return None
    best = min(plans, key=lambda way: way.set_up + horizon / 2 * way.product)
    is_cheaper = best.set_up + horizon / 2 * best.product < horizon * design.nanoseconds
    return best if is_cheaper or (horizon == 1e9 and best.is_dense) else None


class Sums(NamedTuple):
    """All that least squares needs of its data. Those of several stretches add up to those of their union."""

    linear: Vector
    constant: float
    border: Border
    diagonals: Diagonals


def sums_of(design: "Convolution", targets: Array2D, weights: Array | None) -> Sums:
    (outputs, channels, taps), scale = design.shape, design.bias_scale
    weights = np.empty(0) if weights is None else weights
    sums, totals = correlations(design, targets, weights)
    linear, first_columns = sums[:outputs].ravel(), sums[outputs : outputs + channels]
    border = Border(np.empty(0), 1.0)
    if design.intercept:
        linear = np.concatenate([linear, scale * totals[:outputs, 0]])
        border = Border(scale * sums[-1].ravel(), scale**2 * totals[-1, 0])
    diagonals = Diagonals(first_columns, *find_edges(design.signals, taps, design.shift, design.samples, weights))
    return Sums(linear, 0.5 * totals[:outputs, 1].sum(), border, diagonals)


def added(parts: Sequence[Sums]) -> Sums:
    linears, constants, borders, diagonals = zip(*parts, strict=True)
    first_columns, windows, jumps = zip(*diagonals, strict=True)
    linear, columns, corners, first_columns = (
        np.sum(part, axis=0) for part in (linears, *zip(*borders, strict=True), first_columns)
    )
    diagonal = Diagonals(first_columns, np.vstack(windows), np.hstack(jumps))
    return Sums(linear, sum(constants), Border(columns, float(corners)), diagonal)


def route(design: "Convolution", sums: Sums, way: GramPlan, stated: Operator) -> Route:
    (outputs, _, taps), (linear, constant, border, diagonals), one_pass = design.shape, sums, design.nanoseconds
    if way.is_dense:
        operator: Operator = DenseNormal(diagonals, border, way.is_factored)
    else:
        columns = diagonals.first_columns
        lags = np.ascontiguousarray(np.concatenate([columns[:, :, :0:-1], columns.transpose(1, 0, 2)], axis=2))
        toeplitz = fastest_operator(lags, outputs, taps, taps - 1, taps)
        windows = np.ascontiguousarray(diagonals.windows[:, :, -2::-1])
        edges = fastest_operator(windows, outputs, taps, taps - 1, taps - 1)
        operator = ToeplitzNormal(diagonals, border, toeplitz, edges, outputs)
    form, costs = QuadraticForm(linear, constant=constant), (way.set_up / one_pass, way.product / one_pass / 2)
    return Route(operator, stated, form, (2, design.unknowns), True, *costs, 1e-2 * constant)
