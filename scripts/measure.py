"""What the measuring scripts share: running the benchmark, and timing a call."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from benchopt.benchmark import Benchmark
from benchopt.results import read_results
from benchopt.utils.run_context import RunContext

from benchmark_utils.compiler.jit import ROOT
from benchmark_utils.problem import Problem


def run(
    dataset: str, solvers: Iterable[str], objective: str, *options: str, prefix: Iterable[str] = (), env: Any = None
) -> pd.DataFrame:
    """`benchopt run`, afresh. `prefix` is a command to run it under."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "results.parquet"
        selection = ["-d", dataset, "-o", f"deconv_phase[{objective}]", *(f"--solver={solver}" for solver in solvers)]
        command = ["run", str(ROOT), *selection, "--no-cache", "--no-plot", "--no-timeout", "--output", str(output)]
        done = subprocess.run(
            [*prefix, sys.executable, "-m", "benchopt", *command, *options], capture_output=True, text=True, env=env
        )
        if done.returncode:
            sys.exit(done.stdout[-2000:] + done.stderr[-2000:])
        return read_results(output)


def load_problem(name: str, repetition: int = 0, **parameters: Any) -> Problem:
    """The problem that `benchopt run` would pose with seed 0."""
    dataset = next(kind for kind in Benchmark(ROOT).get_datasets() if kind.name == name).get_instance(**parameters)
    RunContext().set_run_context("objective", dataset, "solver", repetition, base_seed=0)
    return dataset.get_data()["problem"]


def best_time(call: Callable[[], Any], repeats: int = 5) -> float:
    """The shortest of a few calls, after one that is not timed."""
    call()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def print_row(*cells: Any) -> None:
    """A row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))
