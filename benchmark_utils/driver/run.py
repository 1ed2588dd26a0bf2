"""Running a solver. The command line, `deconv_phase.solve`, the tests and the scripts all come through here."""

import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np
from numba.core import event

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.driver.clock import Clock, Sample
from benchmark_utils.errors import Interruption
from benchmark_utils.model import Model
from benchmark_utils.problem import Problem


class Solver(Protocol):
    problem: Problem
    exact_model: Model | None
    horizon: float
    ignores_penalty: bool
    is_judged_by_iterates: bool

    def prepare_model(self) -> Model: ...
    def iterate(self, f: Model) -> Iterator[Vector]: ...
    def solve(self, clock: Clock) -> None: ...
    def counters(self) -> dict[str, float]: ...
    def reset(self) -> None: ...
    def get_next(self, stop_val: int) -> int: ...


class _Compilation(event.Listener):
    """Keeps compiling, and loading compiled code, off the clock wherever it happens."""

    def __init__(self, clock: Clock) -> None:
        # Numba tells every listener of every thread's events.
        self._clock, self._thread = clock, threading.get_ident()
        self._starts: list[float] = []

    def on_start(self, _: Any) -> None:
        if threading.get_ident() == self._thread:
            self._starts.append(time.perf_counter())

    def on_end(self, _: Any) -> None:
        if threading.get_ident() != self._thread:
            return
        start = self._starts.pop()
        if not self._starts:
            self._clock.discount(time.perf_counter() - start)


def run(
    solver: Solver,
    measure: Callable[[Sample], bool],
    first: int = 0,
    schedule: Callable[[int], int] | None = None,
    **options: Any,
) -> Clock:
    """Run until `measure` returns false, or the solver ends. The options are those of `Clock`.

    A solver's exception is raised once `measure` has seen the samples before it, and a last one that ends in `error`.
    """
    solver.reset()
    clock = Clock(first, schedule or solver.get_next, solver.counters, measure, **options)
    try:
        with np.errstate(all="ignore"), event.install_listener("numba:compiler_lock", _Compilation(clock)):
            try:
                if clock.start(solver.problem.x0):
                    solver.solve(clock)
            except (Interruption, MemoryError):
                raise
            except Exception:
                # A stretch may have taken the solver beyond the sample at which its run was over.
                if clock.is_measuring or clock.finish("error"):
                    raise
            else:
                clock.finish("stalled")
    finally:
        solver.reset()
    return clock


def flatten(x: Array, problem: Problem) -> Vector:
    """A solver's `x` as a new vector of unknowns. A complex one is stored as pairs of parts."""
    flat = np.array(x, np.complex128 if np.iscomplexobj(x) else np.float64, order="C").ravel().view(np.float64)
    if flat.size != problem.x0.size:
        raise ValueError(f"The solver's x holds {flat.size} real numbers; the problem has {problem.x0.size}.")
    return flat
