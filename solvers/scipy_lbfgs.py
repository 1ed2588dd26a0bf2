"""SciPy's L-BFGS-B."""

import scipy.optimize

from benchmark_utils.adapter.needs import SMOOTH, Need
from benchmark_utils.adapter.parameters import COUNT
from benchmark_utils.driver.clock import Clock
from benchmark_utils.peers.function import NUMPY_FORM, NumpyFunction
from benchmark_utils.peers.penalties import has_numpy_form
from benchmark_utils.peers.solver import PeerSolver

KNOWN_PENALTY = Need("l2 or huber_tv", has_numpy_form)


class Solver(PeerSolver):
    """SciPy's L-BFGS-B, with NumPy and scipy.fft derivatives on stored spectra."""

    name = "scipy-lbfgs"
    needs = (SMOOTH, KNOWN_PENALTY, NUMPY_FORM)
    parameters = {"memory": [10]}
    rules = {"memory": COUNT}

    def minimise(self, clock: Clock) -> tuple[()]:
        f = NumpyFunction(self.problem)

        def report(intermediate_result: scipy.optimize.OptimizeResult) -> None:
            if not clock.tick(intermediate_result.x):
                raise StopIteration

        options = {"maxcor": self.memory, "ftol": 0.0, "gtol": 0.0, "maxiter": 10**9, "maxfun": 10**9, "maxls": 50}
        scipy.optimize.minimize(
            f.value_and_gradient, self.problem.x0, jac=True, method="L-BFGS-B", callback=report, options=options
        )
        # It has reported its iterates itself.
        return ()
