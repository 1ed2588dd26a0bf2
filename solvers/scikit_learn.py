"""scikit-learn's linear models on the explicit lag matrix."""

from typing import Any

import numpy as np
import sklearn
from sklearn.linear_model import ElasticNet, LogisticRegression, PoissonRegressor, Ridge

from benchmark_utils.adapter.needs import Need
from benchmark_utils.adapter.parameters import one_of, optional
from benchmark_utils.peers.regression import REGRESSION, Fitted, Table, fit_each, offers, refits
from benchmark_utils.peers.solver import PeerSolver
from benchmark_utils.problem import Problem


def _has_a_model(problem: Problem) -> bool:
    return problem.reg > 0 and (problem.is_smooth or problem.loss.name == "squared")


def _has_every_class(problem: Problem) -> bool:
    targets = problem.loss.targets[:, slice(None) if problem.weights is None else problem.weights > 0]
    return problem.loss.name in ("squared", "poisson") or bool(np.all(targets.min(axis=1) < targets.max(axis=1)))


class Solver(PeerSolver):
    """scikit-learn on the lag matrix. It reports no iterates, so every point is a fit of its own."""

    name = "sklearn"
    counts_passes = False
    minimise = refits
    requirements = ["pip::scikit-learn>=1.6"]
    parameters = {"solver": [None]}
    rules = {"solver": optional(one_of("lbfgs", "newton-cg", "newton-cholesky", "ridge"))}
    needs = (
        *REGRESSION,
        offers("squared", "poisson", "logistic", "multinomial"),
        Need("reg > 0, and plain l2 unless the loss is squared", _has_a_model),
        Need("a sample of every class", _has_every_class),
    )

    def skip(self, problem: Problem) -> tuple[bool, str | None]:
        loss = problem.loss.name
        is_ridge = loss == "squared" and problem.is_smooth
        suitable = (
            ["ridge"] * is_ridge
            if loss == "squared"
            else ["lbfgs", "newton-cholesky"] + ["newton-cg"] * (loss != "poisson")
        )
        if self.solver and self.solver not in suitable:
            return True, f"{self.solver} does not fit the {loss} loss with this penalty"
        return super().skip(problem)

    def fit(self, table: Table, iterations: int) -> Fitted:
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            if self.problem.loss.name == "squared":
                return self._least_squares(table, iterations)
            solver = self.solver or ("newton-cholesky" if self.problem.x0.size <= 512 else "lbfgs")
            options = {"fit_intercept": table.has_intercept, "solver": solver, "tol": 0, "max_iter": iterations}
            if self.problem.loss.name != "poisson":
                return self._classify(table, options)
            return fit_each(lambda: PoissonRegressor(alpha=self.problem.reg, **options), table, iterations)

    def _least_squares(self, table: Table, iterations: int) -> Fitted:
        reg = self.problem.reg
        options: dict[str, Any] = {"fit_intercept": table.has_intercept, "copy_X": False}
        if self.problem.is_smooth:
            model = Ridge(reg * len(table.matrix), solver="cholesky", **options)
            model.fit(table.matrix, table.targets, table.weights)
        else:
            options |= {"positive": self.problem.is_positive, "precompute": True, "tol": 0, "max_iter": iterations}
            model = ElasticNet(reg, l1_ratio=table.l1_ratio, **options)
            model.fit(table.matrix, table.targets, table.weights, check_input=False)
        return model.coef_, model.intercept_, self.problem.is_smooth or np.max(model.n_iter_) < iterations

    def _classify(self, table: Table, options: dict[str, Any]) -> Fitted:
        y = table.targets
        # Given two classes, scikit-learn fits the difference of their kernels.
        is_pair = y.shape[1] == 2
        model = LogisticRegression(C=(1 + is_pair) / (self.problem.reg * len(y)), **options)
        model.fit(table.matrix, y[:, 0] if y.shape[1] == 1 else y.argmax(axis=1), table.weights)
        is_final = model.n_iter_[0] < options["max_iter"]
        if is_pair:
            return np.outer([-0.5, 0.5], model.coef_), np.outer([-0.5, 0.5], model.intercept_), is_final
        return model.coef_, model.intercept_, is_final
