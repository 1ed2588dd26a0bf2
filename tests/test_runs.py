"""What `benchopt run` measures, stops, keeps and refuses."""

import re
import textwrap
import time

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

from benchmark_utils.driver.clock import Clock
from benchmark_utils.errors import BadInput
from tests.helpers import DATASETS, ROOT, SOLVERS, TINY, TINY_IMAGE, endings, make_solver, optimum, pose, run, shell

HEADER = """
import numpy as np
from benchopt import BaseSolver
from benchmark_utils.adapter.solver import IterativeSolver
"""


@pytest.fixture
def write_solver(tmp_path):
    def write(body, base="IterativeSolver"):
        path = tmp_path / "mine.py"
        path.write_text(
            f"{HEADER}\nclass Solver({base}):\n    name = 'mine'\n{textwrap.indent(textwrap.dedent(body), '    ')}"
        )
        return path

    return write


def test_benchopts_own_suite():
    done = shell("test", ROOT, "--skip-install", "-q", "-p", "no:cacheprovider")
    assert done.returncode == 0, done.stdout
    assert re.search(r"\d\d passed", done.stdout)


def test_every_solver_ends_well_with_every_metric(capsys):
    results = run("-d", TINY, "-d", TINY_IMAGE, "--max-runs", 50, "-o", "deconv_phase[budget=1000]")
    installed = [name for name, kind in SOLVERS.items() if kind.is_installed(quiet=True)]
    suited = {name for name in installed for d in (TINY, TINY_IMAGE) if not isinstance(make_solver(name, pose(d)), str)}
    assert {name.partition("[")[0] for name in results["solver_name"]} >= suited >= {"AMO", "RAF", "SPGM", "sklearn"}
    for name, curve in results.groupby(["dataset_name", "solver_name"]):
        assert curve["status"].iloc[-1] in ("converged", "max_runs", "stalled"), name
        assert curve["objective_suboptimality"].iloc[-1] < 0.5, name
    assert re.search(
        r"Skipped on simulated \(needs the intensities behind a known operator\): .*RAF", capsys.readouterr().out
    )
    starts = results[results["stop_val"] == 0]
    assert_allclose(starts["objective_suboptimality"], 1)
    assert (
        results[["objective_value", "objective_distance", "objective_stationarity", "objective_snr_db", "threads"]]
        .notna()
        .all()
        .all()
    )
    senders = set(results.dropna(subset="objective_bits")["solver_name"])
    assert {"SPGM", "signProx"} <= senders and "AMO" not in senders
    assert {record["x"].shape for record in results["final_results"].dropna()} == {(1, 1, 6), (12, 12)}


def test_suboptimality_is_measured_against_the_optimum_not_the_best_run():
    problem = pose("digits", n_signals=2)
    best = problem.prepare().value(optimum(problem))
    results = run("-d", "digits[n_signals=2]", "--max-runs", 3)
    assert results["objective_suboptimality"].min() > 1e-3
    assert_allclose(results["objective_suboptimality"], (results["objective_value"] - best) / (np.log(3) - best))


def test_seeds_repeat_and_repetitions_differ():
    def values(seed):
        results = run(
            "-d", "spikes[taps=3,penalty=tv]", "-d", TINY_IMAGE, "-s", "SPGM", "-r", 2, "--max-runs", 5, "--seed", seed
        )
        return results["objective_value"].to_numpy().reshape(2, 2, -1)

    first = values(1)
    assert_array_equal(first, values(1))
    assert (first[:, 0] != first[:, 1]).any(axis=1).all()
    assert (first != values(2)).any(axis=2).all()


def test_a_rise_does_not_stop_a_run(write_solver):
    path = write_solver("""
        def iterate(self, f):
            for size in (1e1, 1e3, 1e6, 1e9):
                yield f.x0 + size
            x = f.x0
            while True:
                x = x - f.gradient(x)
                yield x
    """)
    assert endings(run("-d", TINY, "-s", path)) == {"mine": "converged"}


@pytest.mark.parametrize(
    ("ending", "status"), [("raise RuntimeError('mine broke')", "error"), ("yield x * np.nan", "diverged")]
)
def test_a_failure_keeps_its_curve(write_solver, capsys, ending, status):
    path = write_solver(f"""
        def iterate(self, f):
            x = f.x0
            for _ in range(3):
                x = x - f.gradient(x)
                yield x
            {ending}
    """)
    results = run("-d", TINY, "-s", path, "-s", "AMO")
    assert endings(results) == {"mine": status, "AMO": "converged"}
    assert np.all(np.diff(results.query("solver_name == 'mine' and stop_val <= 3")["objective_value"]) < 0)
    printed = capsys.readouterr()
    assert status in printed.out
    assert ("mine broke" in printed.err) == (status == "error")


def test_a_solver_that_does_not_move_is_stopped(write_solver):
    results = run("-d", TINY, "-s", write_solver("def iterate(self, f):\n    while True:\n        yield f.x0"))
    assert endings(results) == {"mine": "stalled"}


def test_an_optimal_start_is_said_to_be_one(capsys):
    results = run(
        "-d", "simulated[n_samples=50,penalty=l1,reg=1e6]", "-d", "phase_retrieval[image=moon,size=1,ratio=3]"
    )
    assert set(results["status"]) == {"converged"}
    assert capsys.readouterr().out.count("the start is already optimal") == 2


def test_minus_the_truth_is_a_perfect_answer(write_solver):
    path = write_solver("""
        def iterate(self, f):
            from benchmark_utils.data.images import sized_image
            yield -sized_image("phantom", 12)
    """)
    end = run("-d", TINY_IMAGE, "-s", path).iloc[-1]
    assert end["objective_snr_db"] > 300
    assert end["objective_distance"] < 0.1
    assert_array_equal(end["final_results"]["x"], end["final_results"]["truth"])


def test_the_clock_counts_set_up_but_not_measuring(monkeypatch):
    now, samples = [0.0], []
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    def measure(sample):
        now[0] += 1000
        samples.append((sample.iteration, sample.seconds, sample.result["x"][0]))
        return True

    clock, x = Clock(0, lambda iteration: iteration + 2, dict, measure), np.zeros(1)
    clock.start(x)
    now[0] += 5
    with clock.paused():
        now[0] += 100
    for _ in range(4):
        now[0] += 1
        x += 1
        clock.tick(x)
    assert samples == [(0, 0, 0), (2, 7, 2), (4, 9, 4)]


def documented_solvers(tmp_path):
    for number, code in enumerate(
        re.findall(r"```python\n(.*?)```", (ROOT / "docs/new-solver.md").read_text(), re.DOTALL)
    ):
        if "class Solver" in code:
            (tmp_path / f"documented_{number}.py").write_text(code)
            yield tmp_path / f"documented_{number}.py"


def test_the_template_and_the_documented_solvers_converge(tmp_path):
    paths = [ROOT / "solvers/template_solver.py", *documented_solvers(tmp_path)]
    assert len(paths) == 5
    for path in paths:
        assert list(endings(run("-d", TINY, "-s", path, "-o", "deconv_phase[budget=30]")).values()) == ["converged"]


def test_the_documented_dataset_and_loss_run(tmp_path):
    code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/new-problem.md").read_text(), re.DOTALL)[-1]
    (tmp_path / "documented.py").write_text(code)
    assert endings(run("-d", tmp_path / "documented.py", "-s", "AMO", "-s", "APGM")) == {
        "AMO": "converged",
        "APGM": "converged",
    }


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("-d", "simulated[loss=hinge]", "loss must be one of squared, poisson, logistic, multinomial; got 'hinge'"),
        ("-d", "digits[reg=-1]", "reg must be a number of at least 0"),
        ("-d", "spikes[taps=0]", "taps must be an integer of at least 1"),
        ("-d", "simulated[taps=2.5]", "taps must be an integer"),
        ("-d", "simulated[tapz=3]", "Unknown parameter 'tapz'.*taps"),
        ("-d", "simulated[n_samples=1e12]", "n_samples=1000000000000.*GB of memory"),
        ("-d", "phase_retrieval[size=3000]", "size=3000.*GB of memory"),
        ("-d", "deblurring[image=lena]", "image must be a PNG, TIFF, JPEG or array file, phantom, or one of"),
        ("-d", "signals[inputs='nowhere.npy',targets='b.npy']", "nowhere.npy: no such file"),
        ("-s", "SPGM[sampling=noise,n_workers=2]", "sampling must be data"),
        ("-s", "PGM[step=0]", "step must be a number above 0"),
        ("-o", "deconv_phase[budget=-1]", "budget must be a number above 0"),
    ],
)
def test_a_bad_parameter_is_named_before_any_work(capsys, option, value, message):
    with pytest.raises(BadInput, match=message):
        run("-d", TINY, "-s", "AMO", option, value)
    assert "AMO" not in capsys.readouterr().out


def test_the_command_line_prints_one_line():
    done = shell("run", ROOT, "-d", "digits[reg=-1]")
    assert done.returncode == 2
    assert "Traceback" not in done.stdout
    assert done.stdout.rstrip().endswith("Error: digits: reg must be a number of at least 0, or None; got -1.")


@pytest.mark.parametrize("solver", ["AMO", "sklearn"])
def test_results_are_cached_until_the_file_changes(tmp_path, rng, capsys, solver):
    def value():
        dataset = f"signals[inputs='{tmp_path}/x.npy',targets='{tmp_path}/y.npy',taps=3]"
        return run("-d", dataset, "-s", solver, cache=True)["objective_value"].iloc[
            -1
        ], "(cached)" in capsys.readouterr().out

    np.save(tmp_path / "x.npy", rng.normal(size=50))
    np.save(tmp_path / "y.npy", y := rng.normal(size=50))
    (first, was_cached), again = value(), value()
    assert not was_cached and again == (first, True)
    np.save(tmp_path / "y.npy", 3 * y)
    assert value() == (pytest.approx(9 * first), False)


REDUCED = {"n_samples": 3000, "taps": 16, "size": 12, "n_signals": 1}


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yml")), ids=lambda path: path.stem)
def test_every_study_runs_at_a_reduced_size(path, tmp_path):
    config = yaml.safe_load(path.read_text())
    for entry in config["dataset"]:
        for name, parameters in entry.items():
            parameters |= {key: value for key, value in REDUCED.items() if key in DATASETS[name].parameters}
            if isinstance(parameters.get("ratio"), list):
                parameters["ratio"] = parameters["ratio"][-2:]
    (tmp_path / path.name).write_text(yaml.safe_dump(config))
    results = run("--config", tmp_path / path.name, "-r", 1, "--max-runs", 3)
    wanted = {next(iter(entry)) if isinstance(entry, dict) else entry.partition("[")[0] for entry in config["solver"]}
    assert {name.partition("[")[0] for name in results["solver_name"]} == wanted
    assert not {"error", "diverged"} & set(results["status"])
