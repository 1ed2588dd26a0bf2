"""What makes a stored result or reference out of date."""

import contextlib
import functools
import time
from typing import Any

import joblib
from benchopt.utils.sys_info import _get_processor_name

from benchmark_utils.adapter.loading import run_default
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.component import Component
from benchmark_utils.compiler.jit import CACHE
from benchmark_utils.compiler.sources import SHARED, imported_by, source_hash, with_imports
from benchmark_utils.compiler.threads import available_threads
from benchmark_utils.data.user_code import UserObject
from benchmark_utils.driver.monitor import Goal
from benchmark_utils.operators.base import Design
from benchmark_utils.posing.context import Context
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.reference import Reference, blind_reference, find_reference
from benchmark_utils.scoring.versions import library_versions


@functools.cache
def code_fingerprint() -> str:
    """Changes with the shared code, reports aside, and with the libraries whose speed is measured."""
    sources = with_imports(file for file in SHARED.rglob("*.py") if SHARED / "report" not in file.parents)
    return joblib.hash((source_hash(*sources), library_versions()))


def machine_fingerprint() -> tuple[str, int]:
    """Changes with what makes the same code faster or slower."""
    return _processor(), available_threads()


_processor = functools.cache(_get_processor_name)


def data_fingerprint(problem: Problem, truth: Vector | None, context: Context) -> str:
    """Changes with the data, and with the files that define the operator, loss and penalty."""
    shown = vars(context) | {"held_out": context.held_out and _describe(vars(context.held_out))}
    return joblib.hash((_describe(vars(problem.private_ledger())), truth, shown), hash_name="sha1")


def _describe(part: Any) -> Any:
    if isinstance(part, dict):
        return {name: _describe(value) for name, value in part.items()}
    if isinstance(part, UserObject):
        return part.fingerprint()
    if not isinstance(part, Design | Component):
        return part
    fields = part.fields if isinstance(part, Component) else vars(part)
    return type(part).__name__, source_hash(*imported_by(type(part))), _describe(fields)


def _find(key: tuple[str, str], problem: Problem, truth: Vector | None, seconds: float) -> Reference:
    return new_reference(problem, truth, seconds)


def new_reference(problem: Problem, truth: Vector | None, seconds: float) -> Reference:
    """The default solver copes with bad conditioning, and the reference's own methods add the last digits."""
    started, goal = time.monotonic(), Goal(problem.loss.tolerance and problem.loss.tolerance / 100, seconds / 2)
    if not problem.design.is_linear:
        return blind_reference(problem, run_default(problem, Goal(1e-7, 0.7 * seconds))[1].x, 0.3 * seconds)
    guess = run_default(problem, goal)[1].x if problem.is_convex else None
    return find_reference(problem, truth, seconds - (time.monotonic() - started), guess)


def stored_reference(fingerprint: str, problem: Problem, truth: Vector | None, seconds: float) -> Reference:
    """Compute a reference once, for all solvers, processes and later runs, if the cache can be written."""
    with contextlib.suppress(OSError):
        find = joblib.Memory(CACHE / "references", verbose=0).cache(_find, ignore=["problem", "truth"])
        return find((code_fingerprint(), fingerprint), problem, truth, seconds)
    return new_reference(problem, truth, seconds)
