"""glum's reweighted least squares on the explicit lag matrix."""

import numpy as np

from benchmark_utils.adapter.needs import package
from benchmark_utils.peers.regression import REGRESSION, Fitted, Table, fit_each, offers, refits
from benchmark_utils.peers.solver import PeerSolver


class Solver(PeerSolver):
    """glum's generalised linear models: reweighted least squares, with coordinate descent for the elastic net."""

    name = "glum"
    counts_passes = False
    needs = (*REGRESSION, offers("poisson", "logistic"), package("glum"))
    minimise = refits

    def fit(self, table: Table, iterations: int) -> Fitted:
        from glum import GeneralizedLinearRegressor

        # Its loss is half the mean deviance, which is ours but for a constant.
        options = {
            "family": "poisson" if self.problem.loss.name == "poisson" else "binomial",
            "alpha": self.problem.reg,
            "l1_ratio": table.l1_ratio,
            "fit_intercept": table.has_intercept,
            "lower_bounds": np.zeros(table.matrix.shape[1]) if self.problem.is_positive else None,
            "max_iter": iterations,
            "gradient_tol": 1e-12,
            "copy_X": False,
        }
        return fit_each(lambda: GeneralizedLinearRegressor(**options), table, iterations)
