"""The base class of solvers. It owns benchopt's protocol, so that a solver is only its iteration."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from benchopt import BaseSolver
from benchopt.utils.parametrized_name_mixin import product_param

from benchmark_utils.adapter.needs import Need
from benchmark_utils.adapter.parameters import Checked
from benchmark_utils.adapter.race import race
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.driver.clock import Clock, Sample, next_sample
from benchmark_utils.driver.leftovers import Snapshot, forget_properties, untouched_copy
from benchmark_utils.model import Model, finish
from benchmark_utils.problem import Problem


class IterativeSolver(Checked, BaseSolver):
    """Subclasses write `iterate`. All that it does, set-up included, is on the clock."""

    sampling_strategy = "callback"
    # Problems that lack any of these are skipped.
    needs: Iterable[Need] = ()
    # For the report: whether this is a rival from elsewhere, and whether it leaves the penalty out.
    is_peer = False
    ignores_penalty = False
    # Whether early gradients may come from a narrower copy of the data.
    narrow = False
    # About how many passes a run makes. Where they would pay for it, least squares goes through its Gram matrix.
    horizon = 100.0
    # Whether `solve` may tell that it has converged from its iterates alone, which takes far less memory and time.
    is_judged_by_iterates = False
    # During a run, the model in use if it states the problem exactly.
    exact_model: Model | None = None
    # The sample that benchopt is measuring.
    sample: Sample

    def iterate(self, f: Model) -> Iterator[Vector]:
        """Yield `x` after each iteration, for as long as `f.running`.

        While `reg` is being chosen, `f` is a fold of `self.problem`, with its own weights, `reg` and start.
        """
        raise NotImplementedError

    def restate(self, problem: Problem) -> Problem:
        """The problem that `iterate` works on. The metrics always judge the original."""
        return problem

    def random_generator(self) -> np.random.Generator:
        """A generator that follows `--seed` and the repetition."""
        return np.random.default_rng(self._seed)

    def prepare_model(self) -> Model:
        return self.restate(self.problem).prepare(self.narrow, self.horizon)

    def without_weights(self, f: Model) -> Model:
        """The model in which every measurement counts alike: `f` itself, unless the problem has weights."""
        if self.problem.weights is None:
            return f
        return dataclasses.replace(self.restate(self.problem), weights=None).prepare().replace(weight=f.weight)

    def solve(self, clock: Clock) -> None:
        """Run until `clock.tick` says to stop. Solvers that use no `Model` replace this and `counters`."""
        f = self.prepare_model()
        is_exact = not f.operator.is_narrow and type(self).restate is IterativeSolver.restate
        self.exact_model = f if is_exact else None
        iterates = iter(self.iterate(f))
        for x in iterates:
            if not clock.tick(x):
                break
        finish(f, iterates)

    def counters(self) -> dict[str, float]:
        return {"passes": self.problem.passes}

    def reset(self) -> None:
        """Forget the last run, and free its memory."""
        self.problem.ledger[:] = 0.0
        self.exact_model = None
        forget_properties(self)

    def get_next(self, stop_val: int) -> int:
        return next_sample(stop_val)

    def skip(self, problem: Problem) -> tuple[bool, str | None]:
        lacking = next((need for need in self.needs if not need.is_met(problem)), None)
        return (True, f"needs {lacking.description}") if lacking else (False, None)

    def set_objective(self, problem: Problem) -> None:
        self.problem, self._seed = problem.private_ledger(), self.get_seed(use_repetition=True)

    def run(self, callback: Any) -> None:
        snapshot = Snapshot(type(self))

        def fresh() -> IterativeSolver:
            snapshot.restore()
            return twin(self, untouched_copy(self._objective.problem))

        try:
            race(self, fresh, callback)
        finally:
            snapshot.restore()

    def get_result(self) -> dict[str, Any]:
        return self.sample.result

    def __repr__(self) -> str:
        """The name, with the parameters that differ from their defaults."""
        defaults = next(product_param(self.parameters))
        return self.name_with(key for key, value in self._parameters.items() if value != defaults[key])

    def _get_mixin_args(self) -> tuple[Any, ...]:
        """How another process rebuilds this solver. benchopt would need a command to be running."""
        return str(self._benchmark_dir), (str(self._module_filename), "Solver", self._file_hash), self._parameters


def twin(solver: Any, problem: Problem) -> Any:
    """A new instance with the same parameters and seed, ready for `problem`."""
    other = type(solver).get_instance(**solver._parameters)
    other._run_context, other._objective = solver._run_context, getattr(solver, "_objective", None)
    other.skip(problem=problem)
    other.set_objective(problem=problem)
    return other
