"""What `deconv_phase.solve` returns."""

import functools
import math
from typing import Any

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.data.forecasts import forecast
from benchmark_utils.driver.monitor import Outcome
from benchmark_utils.driver.run import flatten
from benchmark_utils.errors import BadInput
from benchmark_utils.posing.context import Context
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.quality import Quality
from benchmark_utils.scoring.stationarity import Stationarity


class Fit:
    """`status` is `converged`, or says why not: `budget`, `max_passes`, `max_bits`, `stalled` or `diverged`.

    `metrics`, `path` and `trace` are computed when they are first read.
    """

    def __init__(
        self,
        solver: str,
        outcome: Outcome,
        problem: Problem,
        truth: Vector | None = None,
        context: Context | None = None,
    ) -> None:
        self._outcome, self._problem, self._truth, self._context = outcome, problem, truth, context or Context()
        self.status, self.solver, self.reg = outcome.status, solver, problem.reg
        solution = problem.design.solution(outcome.x)
        self.x: Array = solution["x"]
        self.intercept: Array | None = solution.get("intercept")
        self.probe: Array | None = solution.get("probe")
        self.positions: Array | None = solution.get("positions")
        # As solvers see them: flat, with any intercepts or probe, and with the scene beyond a picture's open borders.
        self.unknowns = outcome.x

    def __repr__(self) -> str:
        shown = ("status", "solver", "reg", "x", "intercept", "probe")
        return f"Fit({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    @functools.cached_property
    def metrics(self) -> dict[str, float]:
        """The metrics that need no reference solution. Those that are unknown are NaN."""
        x, quality = self._outcome.x, Quality(self._problem, self._truth, self._context.held_out)
        unknown = dict.fromkeys(("value", "score", "test_score", "snr_db", "misfit"), math.nan)
        return unknown | quality(x, self._problem.prepare().data_term(x)[0])

    @functools.cached_property
    def path(self) -> Any:
        """Where `reg` was chosen on held-out data, a DataFrame of each `reg` that was tried and its `test_score`."""
        import pandas as pd

        return pd.DataFrame(self._context.path) if self._context.path else None

    @functools.cached_property
    def trace(self) -> Any:
        """A DataFrame with a row for each sample of the run."""
        import pandas as pd

        f = self._problem.prepare()
        stationarity, rows = Stationarity(self._problem, f), []
        for sample in self._outcome.samples:
            counters = dict(sample.result)
            x = self._problem.feasible(flatten(counters.pop("x"), self._problem))
            scores = {"value": f.value(x), "stationarity": stationarity(x)}
            rows.append({"iteration": sample.iteration, "time": sample.seconds} | scores | counters)
        return pd.DataFrame(rows)

    def predict(self, inputs: Any) -> Array | list[Array]:
        """The expected targets, row for row: values, rates or probabilities. NaN where a window was not recorded."""
        if not self._problem.design.is_kernel:
            raise BadInput("predict needs a kernel, as signals learns; this fit is of an image.")
        if inputs is None:
            raise BadInput("predict needs inputs.")
        return forecast(inputs, self.x, self.intercept, self._problem.loss, self._context)
