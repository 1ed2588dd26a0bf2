"""Building problems and running solvers, directly or through benchopt's command line."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from benchopt.benchmark import Benchmark
from benchopt.cli.main import run as run_command
from benchopt.results import read_results

from benchmark_utils.adapter import loading
from benchmark_utils.driver.run import run as drive
from benchmark_utils.scoring.reference import find_reference

ROOT = Path(__file__).parents[1]
BENCHMARK = Benchmark(ROOT)
DATASETS = {kind.name: kind for kind in BENCHMARK.get_datasets()}
SOLVERS = {kind.name: kind for kind in BENCHMARK.get_solvers()}
INSTALLED = [name for name, kind in SOLVERS.items() if kind.is_installed(quiet=True)]
TINY = "simulated[n_signals=2,n_samples=150,taps=6]"
TINY_IMAGE = "phase_retrieval[size=12,ratio=4,reg=1e-4]"


def load(name, repetition=0, **parameters):
    return loading.load_dataset(name, repetition=repetition, **parameters)


def pose(name, repetition=0, **parameters):
    return load(name, repetition, **parameters)["problem"]


def optimum(problem):
    return find_reference(problem, None, 60).x


def make_solver(name, problem, **parameters):
    """Return the solver, ready to run, or the reason it skips."""
    try:
        return loading.make_solver(name, problem, **parameters)
    except loading.Unsuitable as unsuitable:
        return unsuitable.reason


def trace(solver, count, first=1):
    """The results of iterations `first` to `count`, or fewer if the solver ends."""
    results = []

    def keep(sample):
        if not sample.ending:
            results.append(sample.result)
        return sample.iteration < count

    drive(solver, keep, first, lambda iteration: iteration + 1, is_rehearsal=True)
    return results


def last(solver, count):
    """The iterate after `count` iterations, or the one that the solver ends on."""
    found = []
    drive(solver, lambda sample: found.append(sample.result["x"]), count, is_rehearsal=True)
    return found[-1]


def iterates(name, problem, count, **parameters):
    return [result["x"] for result in trace(make_solver(name, problem, **parameters), count)]


def final(name, problem, count, **parameters):
    return trace(make_solver(name, problem, **parameters), count, first=count)[0]["x"]


def snr_db(x, truth):
    return -20 * np.log10(min(np.linalg.norm(x - truth), np.linalg.norm(x + truth)) / np.linalg.norm(truth))


def as_matrix(design):
    """The operator, one column at a time."""
    operator, columns = design.prepare(), []
    for unit in np.eye(design.unknowns):
        z = np.empty(design.output_shape)
        operator.forward(unit, z)
        columns.append(z.ravel())
    return np.array(columns).T


def lagged(signals, taps, shift=0):
    """The lag matrix of (signals, channels, samples), straight from the definition."""
    count, channels, samples = signals.shape
    matrix = np.zeros((count, samples, channels, taps))
    for k in range(taps):
        t = np.arange(max(k - shift, 0), min(samples + k - shift, samples))
        matrix[:, :, :, k][:, t] = signals[:, :, t - k + shift].transpose(0, 2, 1)
    return matrix.reshape(count * samples, channels * taps)


def run(*arguments, cache=False, output=None):
    """`benchopt run` in this process; returns the results."""
    with tempfile.TemporaryDirectory() as folder:
        output = output or Path(folder) / "results.parquet"
        options = ["--no-plot", "--output", str(output), *([] if cache else ["--no-cache"])]
        run_command.main([str(ROOT), *map(str, arguments), *options], standalone_mode=False)
        return read_results(output)


def command(*arguments, **environment):
    """The arguments and options of `subprocess` for `python -m benchopt`."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {
        "args": [sys.executable, "-m", "benchopt", *map(str, arguments)],
        "env": os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"} | environment,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "text": True,
    }


def shell(*arguments, cwd=None, **environment):
    return subprocess.run(**command(*arguments, **environment), cwd=cwd, timeout=600)


def endings(results):
    return results.groupby("solver_name")["status"].last().to_dict()
