"""Operators that are made for one loss, and so reach its value and gradient sooner."""

from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.losses import Amplitude, Loss
from benchmark_utils.operators import gram
from benchmark_utils.operators.base import Design, Operator
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.operators.ptychography import Ptychography


class Shortcut(NamedTuple):
    """`operator` and `loss` give the same data term as the problem's own pair, through predictions of `shape`."""

    operator: Operator
    stated_operator: Operator
    # None stands for the problem's own.
    loss: Loss | None
    shape: tuple[int, int]
    # Whether the operator's `solve_normal` accounts for the measurements' weights.
    knows_weights: bool
    # In passes over the data.
    set_up: float = 0.0
    product_cost: float = 1.0
    # Rounding in the loss is this much larger than its value would suggest.
    cancelling: float = 0.0


def find_shortcut(design: Design, loss: Loss, weights: Array | None, narrow: bool, horizon: float) -> Shortcut | None:
    if isinstance(design, Ptychography) and type(loss) is Amplitude and loss.targets.dtype == np.float32:
        fused = design.fused(loss, weights, narrow)
        return Shortcut(fused, fused, None, design.output_shape, knows_weights=False)
    if isinstance(design, Convolution) and loss.is_quadratic and (plan := gram.plan(design, weights, horizon)):
        return through_gram(design, gram.sums_of(design, loss.targets, weights), plan)
    return None


def through_gram(design: Convolution, sums: gram.Sums, plan: gram.Plan) -> Shortcut:
    operator, form = gram.build(design, sums, plan)
    costs = plan.set_up / design.nanoseconds, plan.product / design.nanoseconds / 2
    return Shortcut(operator, design.without_set_up(), form, (2, design.unknowns), True, *costs, 1e-2 * form.constant)
