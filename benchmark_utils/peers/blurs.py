"""What the rivals on a blurred picture share."""

from typing import Any

from benchmark_utils.adapter.needs import LEAST_SQUARES, Need
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.problem import Problem


def _is_picture(problem: Problem) -> bool:
    design = problem.design
    return design.kind == "blur" and sum(axis.kind == "space" for axis in design.axes) == 2 and min(design.shape) > 1


def _has_plain_tv(problem: Problem) -> bool:
    return problem.penalty.name in ("tv", "tv_iso") and problem.reg > 0 and not problem.is_positive


PICTURE_TV = (
    Need("a blurred picture", _is_picture),
    LEAST_SQUARES,
    Need("tv or tv_iso with reg > 0, and no constraint", _has_plain_tv),
)
PERIODIC_TV = (
    *PICTURE_TV,
    Need("periodic borders and no weights", lambda problem: problem.weights is None),
    Need("a grey picture", lambda problem: len(problem.design.shape) == 2),
)


def pictures(problem: Problem, dtype: Any) -> list[Array]:
    """The observed one and the start."""
    return [flat.reshape(problem.design.shape).astype(dtype) for flat in (problem.loss.targets, problem.x0)]
