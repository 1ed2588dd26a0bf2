"""skglm's coordinate descent on the explicit lag matrix."""

import numpy as np

from benchmark_utils.adapter.needs import Need, package
from benchmark_utils.adapter.parameters import SWITCH
from benchmark_utils.peers.regression import REGRESSION, Fitted, Table, offers, refits
from benchmark_utils.peers.solver import PeerSolver


class Solver(PeerSolver):
    """skglm's coordinate descent with Anderson acceleration, on working sets or on the Gram matrix."""

    name = "skglm"
    counts_passes = False
    parameters = {"gram": [True]}
    rules = {"gram": SWITCH}
    needs = (
        *REGRESSION,
        offers("squared"),
        Need("a penalty that is not smooth", lambda problem: not problem.is_smooth),
        package("skglm"),
    )
    test_config = {"dataset": {"name": "simulated", "loss": "squared", "penalty": "l1"}}
    minimise = refits

    def fit(self, table: Table, iterations: int) -> Fitted:
        from skglm import datafits, penalties, solvers

        X, Y = table.matrix, table.targets
        means = [
            np.average(part, 0, table.weights) if table.has_intercept else np.zeros(part.shape[1]) for part in (X, Y)
        ]
        if table.has_intercept:
            X, Y = X - means[0], Y - means[1]
        if table.weights is not None:
            X, Y = (part * np.sqrt(table.weights)[:, None] for part in (X, Y))
        # It divides by each column's norm.
        live = np.s_[:] if X[-1].all() else X.any(axis=0)
        kernel, X = np.zeros((Y.shape[1], X.shape[1])), X[:, live]
        penalty = penalties.L1_plus_L2(self.problem.reg, table.l1_ratio, self.problem.is_positive)
        if self.gram:
            method = solvers.GramCD(iterations, use_acc=True, greedy_cd=False, tol=0, fit_intercept=False)
            datafit = None
        else:
            method = solvers.AndersonCD(iterations, tol=0, fit_intercept=False)
            X, datafit = np.asfortranarray(X), datafits.Quadratic()
        kernel[:, live] = np.array([method.solve(X, np.ascontiguousarray(y), datafit, penalty)[0] for y in Y.T])
        return kernel, means[1] - kernel @ means[0], False
