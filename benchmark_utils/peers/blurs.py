"""What the rivals on a periodic blur share."""

from typing import Any

from benchmark_utils.adapter.needs import LEAST_SQUARES, Need
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.problem import Problem


def _has_plain_tv(problem: Problem) -> bool:
    return problem.penalty.name in ("tv", "tv_iso") and problem.reg > 0 and not problem.is_positive


PERIODIC_TV = (
    Need("a blurred picture", lambda problem: problem.design.kind == "blur" and min(problem.design.shape) > 1),
    LEAST_SQUARES,
    Need("periodic borders and no weights", lambda problem: problem.weights is None),
    Need("tv or tv_iso with reg > 0, and no constraint", _has_plain_tv),
)


def pictures(problem: Problem, dtype: Any) -> list[Array]:
    """The observed one and the start."""
    return [flat.reshape(problem.design.shape).astype(dtype) for flat in (problem.loss.targets, problem.x0)]
