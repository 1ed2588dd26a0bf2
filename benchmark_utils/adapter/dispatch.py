"""Standing between the runs that benchopt lists and its cache, which it offers no hook for."""

import collections
import pkgutil
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from benchopt import parallel_backends

from benchmark_utils.adapter.names import family
from benchmark_utils.adapter.plain import adopt
from benchmark_utils.adapter.preflight import names_solvers
from benchmark_utils.compiler.sources import imported_by, source_hash

# These entries of a run's `meta` are docstrings. All of `meta` is part of the cache's key.
_DESCRIPTIONS = ("obj_description", "solver_description")
_TURN = threading.Lock()


def dispatch(benchmark: Any, run: Any, jobs: Iterable[dict[str, Any]], **options: Any) -> Iterator[tuple[Any, ...]]:
    # Workers may be in any directory.
    benchmark.benchmark_dir = benchmark.benchmark_dir.resolve()
    descriptions: dict[str, dict[str, str]] = {}

    def prepared(job: dict[str, Any]) -> dict[str, Any]:
        meta, solver = job["meta"], job["solver"]
        descriptions[meta["solver_name"]] = {key: meta.pop(key) for key in _DESCRIPTIONS}
        meta["code"] = source_hash(*imported_by(type(solver)), *imported_by(type(job["dataset"])))
        job["solver"] = adopt(solver)
        job["force"] = job["force"] or _is_outdated_skip(run, job)
        return job

    outcomes = parallel_backends.parallel_run(benchmark, _one_at_a_time(run), map(prepared, jobs), **options)
    for outcome in outcomes if names_solvers() else fold_skips(outcomes):
        for row in outcome[0]:
            del row["code"]
            row |= descriptions[row["solver_name"]]
        yield outcome


def _one_at_a_time(run: Any) -> Any:
    """A dask worker's threads would share one interpreter between runs, and add each to the other's time."""
    lock = f"{__name__}:_TURN"

    def run_alone(**job: Any) -> Any:
        # By name, as a worker can import this module only once the job has loaded the benchmark.
        with pkgutil.resolve_name(lock):
            return run(**job)

    run_alone.check_call_in_cache = run.check_call_in_cache  # type: ignore[attr-defined]
    return run_alone


def _is_outdated_skip(run: Any, job: dict[str, Any]) -> bool:
    """A skip may have been for lack of memory, or of anything else that is not in the key."""
    if not (run.check_call_in_cache(**job) and run(**job)[2] == "skip"):
        return False
    objective = job["objective"]
    objective._set_dataset(job["dataset"])
    return not job["solver"].skip(objective.problem)[0]


def fold_skips(outcomes: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    """Most solvers suit only some problems, and benchopt would print two lines for each pair."""
    skipped: dict[tuple[str, str], set[str]] = collections.defaultdict(set)
    for outcome in outcomes:
        _, (dataset, _, solver), status, reason, _ = outcome
        if status == "skip" and reason:
            skipped[family(dataset), reason].add(solver)
        else:
            yield outcome
    for (dataset, reason), solvers in skipped.items():
        print(f"Skipped on {dataset} ({reason}): {', '.join(sorted(solvers))}")
