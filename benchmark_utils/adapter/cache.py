"""What makes a stored result or reference out of date."""

import functools

import joblib

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import CACHE, ROOT, source_hash
from benchmark_utils.problem import Problem
from benchmark_utils.record import library_versions
from benchmark_utils.reference import Reference, find_reference

_SHARED = ROOT / "benchmark_utils"


@functools.cache
def code_fingerprint() -> str:
    """Changes with the shared code, reports aside, and with the libraries whose speed is measured."""
    sources = sorted(file for file in _SHARED.rglob("*.py") if file.parent.name != "report")
    return joblib.hash((source_hash(*sources), library_versions()))


def data_fingerprint(problem: Problem, truth: Vector | None) -> str:
    return joblib.hash((problem, truth), hash_name="sha1")


def _find(key: tuple[str, str], problem: Problem, truth: Vector | None, seconds: float) -> Reference:
    return find_reference(problem, truth, seconds)


def stored_reference(fingerprint: str, problem: Problem, truth: Vector | None, seconds: float) -> Reference:
    """Compute a reference once, for all solvers, processes and later runs."""
    find = joblib.Memory(CACHE / "references", verbose=0).cache(_find, ignore=["problem", "truth"])
    return find((source_hash(_SHARED / "reference.py"), fingerprint), problem, truth, seconds)
