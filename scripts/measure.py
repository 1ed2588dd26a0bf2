"""What the measuring scripts share: running the benchmark, and timing a call."""

import gc
import math
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from benchopt.results import read_results

from benchmark_utils.compiler.jit import ROOT
from benchmark_utils.problem import Problem
from benchmark_utils.report.style import write_cost
from deconv_phase import load_dataset, run_solver


def run(
    dataset: str, solvers: Iterable[str], objective: str, prefix: Iterable[str] = (), env: Any = None
) -> pd.DataFrame:
    """`benchopt run`, afresh. `prefix` is a command to run it under."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "results.parquet"
        selection = ["-d", dataset, "-o", f"deconv_phase[{objective}]", *(f"--solver={solver}" for solver in solvers)]
        command = ["run", str(ROOT), *selection, "--no-cache", "--no-plot", "--no-timeout", "--output", str(output)]
        done = subprocess.run(
            [*prefix, sys.executable, "-m", "benchopt", *command], capture_output=True, text=True, env=env
        )
        if done.returncode:
            sys.exit(done.stdout[-2000:] + done.stderr[-2000:])
        return read_results(output)


def load_problem(name: str, **parameters: Any) -> Problem:
    return load_dataset(name, **parameters)["problem"]


def time_to(solver: str, problem: Problem, iteration: int) -> float:
    """The seconds on the benchmark's clock at this iteration."""
    samples: list[Any] = []
    # `append` returns nothing, which ends the run at its first sample.
    watch: Any = samples.append
    run_solver(solver, problem, watch, first=iteration)
    return samples[0].seconds


def best_time(call: Callable[[], Any], repeats: int = 5) -> float:
    """The shortest of a few calls, after one that is not timed."""
    return min(timeit.repeat(call, setup=gc.enable, repeat=1 + repeats, number=1)[1:])


def median_times(time: Callable[[Any], float], sides: Sequence[Any], turns: int) -> list[float]:
    """For each side, the median of `time(side)`. Taking turns lets all sides see the same background load."""
    times = [[time(side) for side in sides] for _ in range(turns)]
    return [statistics.median(own) for own in zip(*times, strict=True)]


def solver_cells(solver: str, seconds: float) -> tuple[str, str]:
    return f"`{solver}`", write_cost(seconds, "time") if seconds < math.inf else "not reached"


def print_row(*cells: Any) -> None:
    """A row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))
