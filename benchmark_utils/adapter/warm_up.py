"""Compile the solvers and find the references for a bare `benchopt run`, on every core. Nothing is timed here."""

import contextlib

import joblib

from benchmark_utils.adapter.cache import data_fingerprint, stored_reference
from benchmark_utils.adapter.loading import load_dataset, run_solver
from benchmark_utils.compiler.jit import ROOT
from benchmark_utils.compiler.threads import available_threads
from benchmark_utils.scoring.reference import LEAST_SECONDS

# Each group shares little compiled code with the other, and takes about as long.
GROUPS = (("deblurring", "phase_retrieval", "spikes"), ("digits", "ptychography", "microscopy"))


def warm_up(datasets: tuple[str, ...]) -> None:
    for name in datasets:
        data = load_dataset(name)
        problem, truth = data["problem"], data["truth"]
        stored_reference(data_fingerprint(problem, truth, data["context"]), problem, truth, LEAST_SECONDS)
        for file in (ROOT / "solvers").glob("*.py"):
            # The run itself reports a solver that fails.
            with contextlib.suppress(Exception):
                if b"compiler.jit" in file.read_bytes():
                    run_solver(str(file), problem, lambda _: False, first=2, is_rehearsal=True)


if __name__ == "__main__":
    joblib.Parallel(min(available_threads(), len(GROUPS)))(map(joblib.delayed(warm_up), GROUPS))
