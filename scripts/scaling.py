"""How the time per iteration changes with a second core, and with ten times the samples."""

import os
import resource
import subprocess
import sys
import tempfile

import numpy as np

from benchmark_utils.compiler.jit import ROOT
from benchmark_utils.report.style import write_cost
from scripts.measure import print_header, print_row, run

LARGE = "simulated[n_signals=10,n_samples={},taps=1024,correlation=0.95,reg=1e-4]"
CASES = [
    (LARGE.format(1_000_000), "AMO"),
    (LARGE.format(100_000), "AMO"),
    ("simulated[loss=squared,n_samples=200000,n_channels=16,taps=64]", "AMO"),
    ("phase_retrieval[size=80]", "PGM"),
    ("phase_retrieval[size=80]", "APGM"),
    ("phase_retrieval[operator=coded_diffraction,size=1024]", "APGM"),
    ("deblurring[size=1024]", "APGM"),
    ("deblurring", "APGM"),
    ("digits", "AMO"),
    ("simulated", "AMO"),
    ("simulated[n_signals=1,n_samples=500,taps=8]", "AMO"),
]


def iteration_time(dataset: str, solver: str, threads: int) -> float:
    """The mean over iterations 2 to 12, which leaves out the set-up; the better of two runs."""
    environment, times = os.environ | {"OMP_NUM_THREADS": str(threads)}, []
    for _ in range(2):
        curve = run(dataset, [solver], "tol=0,budget=6", "--max-runs", "12", env=environment)
        times.append(np.diff(curve["time"])[1:].mean())
    return min(times)


def peak_memory_of_large_study() -> float:
    with tempfile.TemporaryDirectory() as folder:
        options = [
            "--config",
            str(ROOT / "configs/large.yml"),
            "--no-cache",
            "--no-plot",
            "--output",
            f"{folder}/large",
        ]
        subprocess.run([sys.executable, "-m", "benchopt", "run", str(ROOT), *options], check=True, capture_output=True)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024


def main() -> None:
    print(f"configs/large.yml peaks at {peak_memory_of_large_study() / 1e9:.2f} GB")
    print_header("Problem", "Solver", "One thread", "Two threads", "Gain")
    for dataset, solver in CASES:
        one, two = (iteration_time(dataset, solver, threads) for threads in (1, 2))
        print_row(f"`{dataset}`", f"`{solver}`", write_cost(one, "time"), write_cost(two, "time"), f"{one / two:.2f}×")


if __name__ == "__main__":
    main()
