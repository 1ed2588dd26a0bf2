"""The base class of datasets."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import numpy as np
from benchopt import BaseDataset

from benchmark_utils.adapter.loading import make_solver
from benchmark_utils.adapter.names import harmless
from benchmark_utils.adapter.parameters import (
    NON_NEGATIVE,
    POSITIVE,
    SWITCH,
    Checked,
    Rule,
    between,
    one_of,
    optional,
    or_object,
)
from benchmark_utils.compiler.arrays import Array, Vector, as_vector
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Loss
from benchmark_utils.operators.base import Design
from benchmark_utils.penalties.base import Penalty
from benchmark_utils.penalties.catalogue import PENALTIES, make_penalty
from benchmark_utils.penalties.external import users_penalty
from benchmark_utils.penalties.restricted import Restricted
from benchmark_utils.posing.context import Context
from benchmark_utils.posing.statement import data_terms
from benchmark_utils.posing.units import huber_width_for, rough_answer
from benchmark_utils.posing.validation import Choice, cross_validate
from benchmark_utils.problem import Problem


class ProblemDataset(Checked, BaseDataset):
    """Subclasses have the parameters `penalty` and `reg`, and end `get_data` with `self.pose`."""

    parameters: ClassVar[dict[str, Any]] = {"positive": [False], "l1_ratio": [0.5], "huber_width": [None]}
    rules: ClassVar[dict[str, Rule]] = {
        "penalty": or_object(one_of(*PENALTIES), "an object with a prox", "prox"),
        "reg": optional(NON_NEGATIVE),
        "positive": SWITCH,
        "l1_ratio": between(0, 1),
        "huber_width": optional(POSITIVE),
    }
    # More parameters that are omitted from the name while they have their defaults.
    omitted: Iterable[str] = ()
    # Whether `pose` may change the targets in place, which saves a copy.
    owns_targets = False

    def __repr__(self) -> str:
        return harmless(self.name_with(self._parameters.keys() - self._left_out()))

    def _left_out(self) -> list[str]:
        keys = (*ProblemDataset.parameters, *self.omitted)
        given = {key: value for key in keys if (value := getattr(self, key)) is None or np.isscalar(value)}
        return [key for key, value in given.items() if value == self.parameters[key][0]]

    def refuse_changes(self, keys: Iterable[str], reason: str) -> None:
        """For parameters that would have no effect."""
        if changed := [key for key in keys if str(getattr(self, key)) != str(self.parameters[key][0])]:
            raise BadInput(f"{self.name}: {changed[0]} {reason}.")

    def prepare(self) -> None:
        self.check()

    def random_generator(self) -> np.random.Generator:
        """A generator that follows `--seed` and the repetition."""
        return np.random.default_rng(self.get_seed(use_repetition=True))

    def pose(
        self,
        design: Design,
        loss: Loss,
        truth: Array | None = None,
        x0: Vector | None = None,
        *,
        weights: Array | None = None,
        held_out: Array | None = None,
        default_reg: Callable[[Problem], float | Choice] | None = None,
        default_width: Callable[[Problem], float] | None = None,
        **context: Any,
    ) -> dict[str, Any]:
        """State the problem. `held_out` are the weights of measurements to score on, and `context` a `Context`.

        With `reg=None` the weight is what `default_reg` gives for the problem, or else the best on held-out data.
        `default_width` then gives `huber_width`, if that is None too.
        """
        x0 = None if x0 is None else as_vector(x0)
        problem, test = data_terms(design, loss, x0, weights, held_out, self.owns_targets)
        problem = dataclasses.replace(problem, penalty=self._penalty(problem, default_width))
        problem, reg, path = problem.starting_at(problem.x0), self.reg, None
        if reg is None:
            choice = default_reg(problem) if default_reg else cross_validate(problem, make_solver)
            reg, path = choice if isinstance(choice, Choice) else (choice, None)
        if truth is not None:
            truth = as_vector(np.array(truth, complex if design.is_complex else float))[: design.size]
        return {
            "problem": dataclasses.replace(problem, reg=reg),
            "truth": truth,
            "context": Context(held_out=test, omitted=self._left_out(), path=path, **design.notes | context),
        }

    def _penalty(self, problem: Problem, default_width: Callable[[Problem], float] | None) -> Penalty:
        design, parameters = problem.design, dict(self._parameters)
        if self.positive and design.is_complex:
            raise BadInput(f"{self.name}: positive=True needs a real unknown.")
        if self.penalty == "huber_tv" and self.reg is None and not self.huber_width:
            parameters["huber_width"] = (
                default_width(problem) if default_width else huber_width_for(rough_answer(problem))
            )
        if not (isinstance(self.penalty, str) and self.penalty in PENALTIES):
            penalty = users_penalty(self.penalty, design.shape, design.is_complex)
        else:
            penalty = make_penalty(self.penalty, design.shape, design.size, parameters | {"axes": design.axes})
        if self.positive or design.unknowns > design.size:
            return Restricted(penalty, design.size, design.unknowns - design.size, self.positive)
        return penalty
