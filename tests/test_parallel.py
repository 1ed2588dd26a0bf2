"""MPI ranks, and sweeps over several processes."""

import contextlib
import importlib.util
import ipaddress
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import yaml
from benchopt.results import read_results
from numpy.testing import assert_allclose, assert_array_equal

from benchmark_utils.errors import BadInput
from tests.helpers import ROOT, TINY, TINY_IMAGE, command, endings, run, shell

DIFFRACTION = "phase_retrieval[operator=coded_diffraction,size=12,ratio=4]"


@pytest.mark.parametrize(
    ("dataset", "solver", "workers", "bits_per_round"),
    [
        (DIFFRACTION, "SPGM[precision=32,", 2, 2 * 144 * (32 + 32)),
        (DIFFRACTION, "signProx[aggregate=vote,", 4, 4 * 144 * (1 + 1)),
        (TINY_IMAGE, "signProx[batch=3,", 4, 144 * (3 * 64 + 4 * 1)),
        (TINY, "signProx[aggregate=vote,", 2, 2 * 8 * (1 + 1)),
    ],
)
def test_ranks_give_the_iterates_and_bits_of_one_process(dataset, solver, workers, bits_per_round):
    results = run(
        "-d", dataset, "-s", f"{solver}n_workers={workers}]", "-s", f"{solver}blocks={workers}]", "--max-runs", 25
    )
    many, one = (curve for _, curve in results.groupby("solver_name", sort=False))
    assert len(many) == 26
    assert_allclose(many["objective_value"], one["objective_value"], rtol=1e-12)
    assert_allclose(many["final_results"].iloc[-1]["x"], one["final_results"].iloc[-1]["x"], atol=1e-12)
    for curve in (many, one):
        assert_array_equal(curve["objective_bits"], curve["stop_val"] * bits_per_round)


def test_a_rank_may_hold_several_blocks():
    results = run("-d", "deblurring[size=12]", "-s", "SPGM[blocks=5,batch=3,n_workers=[1,2]]", "--max-runs", 12)
    assert_allclose(*results["objective_value"].to_numpy().reshape(2, -1), rtol=1e-12)


def test_missing_mpi_gets_one_line(monkeypatch):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *rest: None if name == "mpi4py" else find_spec(name, *rest)
    )
    with pytest.raises(BadInput, match="pip install mpi4py mpich"):
        run("-d", TINY, "-s", "SPGM[n_workers=2]")


@contextlib.contextmanager
def busy_ranks(output):
    """A run that has finished AMO, and whose ranks are at work. Gives it, and all its descendants."""
    solvers = [
        "-s",
        "AMO",
        "-s",
        "signProx[n_workers=2]",
        "-o",
        "deconv_phase[tol=1e-14,budget=300]",
        "--max-runs",
        1000,
    ]
    options = command("run", ROOT, "-d", TINY, *solvers, "--no-plot", "--output", output)
    # A suite that a shell has put in the background would hand down its deafness to Ctrl-C.
    with subprocess.Popen(**options, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        try:
            lines = []
            while sum("signProx" in line for line in lines) < 30:
                lines.append(process.stdout.readline())
                assert lines[-1], f"the run ended early: {''.join(lines)}"
            yield process, psutil.Process(process.pid).children(recursive=True)
        finally:
            process.kill()


def ranks_among(processes):
    return [process for process in processes if "benchmark_utils.distributed.rank" in process.cmdline()[:3]]


def assert_all_end(processes):
    def alive():
        with contextlib.suppress(psutil.NoSuchProcess):
            return any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in processes)
        return True

    deadline = time.monotonic() + 30
    while alive() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not alive()


def test_a_dead_worker_is_reported_and_finished_results_are_kept(tmp_path):
    with busy_ranks(tmp_path / "results.parquet") as (process, descendants):
        for connection in (found for each in descendants for found in each.net_connections()):
            assert ipaddress.ip_address(connection.laddr.ip).is_loopback
        assert len(ranks_among(descendants)) == 3
        ranks_among(descendants)[-1].kill()
        printed = process.communicate(timeout=60)[0]
    assert "an MPI worker died" in printed
    assert "Traceback" not in printed
    assert endings(read_results(tmp_path / "results.parquet")) == {"AMO": "converged"}
    assert_all_end(descendants)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_rank_outlives_the_run_and_the_next_one_resumes(tmp_path, stop):
    with busy_ranks(tmp_path / "results.parquet") as (process, descendants):
        process.send_signal(stop)
        process.communicate(timeout=60)
    assert_all_end(descendants)
    if stop == signal.SIGINT:
        options = ["-s", "AMO", "-o", "deconv_phase[tol=1e-14,budget=300]", "--max-runs", 1000, "--no-plot"]
        assert "(cached)" in shell("run", ROOT, "-d", TINY, *options, "--output", tmp_path / "again.parquet").stdout


@pytest.mark.parametrize("backend", ["jobs", "dask", "slurm"])
def test_a_sweep_gives_the_values_of_a_serial_run(tmp_path, monkeypatch, backend):
    if backend == "jobs":
        options = ["-j", 2]
    else:
        config = yaml.safe_load((ROOT / f"configs/parallel/{backend}.yml").read_text())
        (tmp_path / "parallel.yml").write_text(yaml.safe_dump(config))
        options = ["--parallel-config", tmp_path / "parallel.yml"]
        # Without `srun` in reach, submitit keeps the jobs off any real cluster.
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent) if shutil.which("srun") else os.environ["PATH"])
    sweep = [
        "-d",
        TINY_IMAGE,
        "-s",
        "APGM",
        "-s",
        "signProx[n_workers=2]" if backend == "jobs" else "signProx",
        "-r",
        2,
        "--max-runs",
        8,
    ]
    done = shell("run", ROOT, *sweep, *options, "--no-plot", "--output", tmp_path / "sweep.parquet")
    assert done.returncode == 0, done.stdout
    order = ["solver_name", "idx_rep", "stop_val"]
    parallel, serial = read_results(tmp_path / "sweep.parquet").sort_values(order), run(*sweep).sort_values(order)
    assert_array_equal(parallel["objective_value"], serial["objective_value"])
    if backend != "slurm":
        assert 2 * parallel["threads"].max() <= max(psutil.cpu_count(), 2)
