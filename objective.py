import functools
import math
from typing import Any

import click
import numpy as np
from benchopt import BaseObjective

from benchmark_utils.adapter.cache import code_fingerprint, data_fingerprint, machine_fingerprint, stored_reference
from benchmark_utils.adapter.parameters import NON_NEGATIVE, POSITIVE, Checked, optional
from benchmark_utils.adapter.patches import patch_benchopt
from benchmark_utils.adapter.preflight import check_command
from benchmark_utils.adapter.stopping import Criterion
from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.compiler.threads import threads, use_available_threads
from benchmark_utils.data.sizes import require_room_for_model
from benchmark_utils.driver.run import flatten
from benchmark_utils.posing.context import Context
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.metrics import Metrics
from benchmark_utils.scoring.record import final_record
from benchmark_utils.scoring.reference import LEAST_SECONDS
from benchmark_utils.scoring.symmetry import closest_equivalent
from benchmark_utils.scoring.user_scores import with_user_scores
from benchmark_utils.scoring.versions import remote_url

patch_benchopt()

_CAVEATS_SHOWN: set[str] = set()


class Objective(Checked, BaseObjective):
    """Minimise loss(A x, y) + reg * penalty(x): deconvolution and phase retrieval."""

    name = "deconv_phase"
    url = remote_url()
    min_benchopt_version = "1.10"
    requirements = [
        "pip::numba>=0.68,<0.69",
        "pip::rocket-fft>=0.4.1",
        "pip::platformdirs",
        "pip::scikit-image",
        "pip::imagecodecs",
        "pip::h5py",
        "pip::hdf5plugin",
        "pip::pillow",
        "pip::tifffile",
        "pip::soundfile",
        "pip::mlxtend",
        "pip::nitime",
        "pip::scikit-learn>=1.6",
        "pip::pyproximal>=0.13",
        "pip::pylops",
        "pip::threadpoolctl",
        "pip::tqdm",
    ]

    parameters = {"tol": [1e-8], "budget": [2.0], "max_passes": [None], "max_bits": [None]}
    rules = {"tol": NON_NEGATIVE, "budget": POSITIVE, "max_passes": optional(POSITIVE), "max_bits": optional(POSITIVE)}
    stopping_criterion = Criterion()

    # What benchopt's cache must notice, beyond the files of the objective, dataset and solver.
    _fingerprint: tuple[Any, ...] = ()

    @classmethod
    def is_installed(cls, *arguments: Any, **options: Any) -> bool:
        # This is the first thing that `benchopt run` asks of a benchmark.
        check_command(click.get_current_context(silent=True))
        return super().is_installed(*arguments, **options)

    @classmethod
    def collect(cls, env_name: str | None = None, force: bool = False, gpu: bool = False) -> Any:
        """`benchopt install` takes a file that imports for installed, but much is imported late or only read."""
        return super().collect(env_name, True, gpu)

    def __repr__(self) -> str:
        return self.name_with(key for key, value in self._parameters.items() if value is not None)

    @property
    def limits(self) -> dict[str, float | None]:
        return {"passes": self.max_passes, "bits": self.max_bits}

    def _get_state(self) -> dict[str, Any]:
        return {"fingerprint": self._fingerprint}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._fingerprint = state["fingerprint"]

    def skip(self, problem: Problem | None, **_: Any) -> tuple[bool, str | None]:
        return (True, "no file given") if problem is None else (False, None)

    def set_data(self, problem: Problem, truth: Vector | None = None, context: Context | None = None) -> None:
        use_available_threads()
        require_room_for_model(problem.x0.size, "A race, unlike deconv_phase.solve, finds a reference solution, which")
        self.problem, self._truth, self._context = problem, truth, context or Context()
        self._data_hash = data_fingerprint(problem, truth, self._context)
        self._fingerprint = (code_fingerprint(), self._data_hash, machine_fingerprint())

    def get_objective(self) -> dict[str, Problem]:
        return {"problem": self.problem}

    @functools.cached_property
    def metrics(self) -> Metrics:
        """Built on first use, so that runs which are skipped or cached do not wait for a reference."""
        seconds = max(LEAST_SECONDS, 10 * self.budget)
        self._reference = stored_reference(self._data_hash, self.problem, self._truth, seconds)
        with threads(1):
            metrics = Metrics(self.problem, self._truth, self._reference, self._context.held_out)
        if metrics.caveat and self._data_hash not in _CAVEATS_SHOWN:
            _CAVEATS_SHOWN.add(self._data_hash)
            print(f"\n{self._dataset}: {metrics.caveat}")
        return metrics

    def get_one_result(self) -> dict[str, Vector]:
        return {"x": self.problem.x0}

    def evaluate_result(
        self, x: Array, passes: float = math.nan, bits: float = math.nan, **more: float
    ) -> dict[str, float]:
        metrics = self.metrics
        # On one thread, no idle worker is still spinning when the solver's clock restarts.
        with threads(1), np.errstate(all="ignore"):
            x = self.problem.feasible(flatten(x, self.problem))
            scores = metrics(x) | {"passes": passes, "bits": bits} | more
            return with_user_scores(scores, x, self.problem, self._truth)

    def save_final_results(self, x: Array, **_: float) -> dict[str, Any]:
        x = self.problem.feasible(flatten(x, self.problem))
        if self._truth is not None:
            x = closest_equivalent(self.problem, x, self._truth)
        return final_record(self.problem, x, self._truth, self._reference, self._context)
