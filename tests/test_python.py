"""`deconv_phase.solve`."""

import re

import numpy as np
import pytest
import scipy.signal
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import r2_score

from benchmark_utils.scoring.optimality import Optimality
from deconv_phase import load_dataset, run_solver, solve
from tests.helpers import ROOT, TINY, TINY_IMAGE, as_matrix, optimum, pose, run

RIDGE = "simulated[loss=squared,n_signals=1,n_samples=300,taps=12,reg=1e-3]"


def ridge_solution():
    problem = pose(RIDGE)
    a, y = as_matrix(problem.design), problem.loss.targets.ravel()
    return np.linalg.solve(problem.weight * a.T @ a + problem.reg * np.eye(12), problem.weight * a.T @ y)


@pytest.mark.parametrize(
    "solver", [None, "amo", "GD[backtracking=True]", "Newton", "APGM", "sklearn", "scipy-lbfgs[30]"]
)
def test_any_solver_reaches_the_closed_form(solver):
    fit = solve(RIDGE, solver=solver, tol=1e-7)
    assert fit.status == "converged" and fit.intercept is None
    assert fit.x.shape == (1, 1, 12)
    assert_allclose(fit.x.ravel(), ridge_solution(), atol=1e-4)
    assert fit.trace["stationarity"].iloc[-1] <= 1e-7


@pytest.mark.parametrize("as_source", [np.asarray, list, "path"])
def test_arrays_and_files_give_the_kernel_and_the_intercept(rng, tmp_path, monkeypatch, as_source):
    x = np.r_[0, 0, rng.normal(size=400)]
    data = {"inputs": x, "targets": np.convolve(x, [1, 0.5, -0.3])[: x.size] + 2}
    if as_source == "path":
        for name, values in data.items():
            np.save(tmp_path / name, values)
    given = {key: tmp_path / f"{key}.npy" if as_source == "path" else as_source(data[key]) for key in data}
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    fit = solve("signals", taps=3, intercept=True, reg=0, **given)
    assert_allclose(fit.x.ravel(), [1, 0.5, -0.3], atol=1e-6)
    assert_allclose(fit.intercept, [2], atol=1e-6)
    assert not list((tmp_path / "here").iterdir())


@pytest.mark.parametrize(
    ("dataset", "error"),
    [("simulated[n_samples=300,taps=8,penalty=l1]", 1e-6), ("deblurring[size=16]", 1e-2), (TINY_IMAGE, 1e-2)],
)
def test_penalties_with_kinks_converge_by_default(dataset, error):
    fit, best = solve(dataset), optimum(pose(dataset))
    assert fit.status == "converged"
    assert min(np.linalg.norm(fit.x.ravel() - sign * best) for sign in (1, -1)) <= error * np.linalg.norm(best)


def test_the_data_and_iterates_are_those_of_the_command_line():
    results = run("-d", TINY, "-s", "SPGM[blocks=4,batch=1,step=0.1]", "--seed", 7, "-o", "deconv_phase[max_passes=20]")
    fit = solve(TINY, "SPGM[blocks=4,batch=1,step=0.1]", seed=7, max_passes=20)
    assert fit.status == "max_passes"
    assert_array_equal(fit.x, results["final_results"].iloc[-1]["x"])
    assert_array_equal(
        fit.trace[["iteration", "passes", "bits"]], results[["stop_val", "objective_passes", "objective_bits"]]
    )
    assert_allclose(fit.trace["value"], results["objective_value"])


def test_workers_start_without_the_command_line():
    apart, together = (solve(TINY, f"SPGM[{key}=2,step=0.1]", max_passes=20) for key in ("n_workers", "blocks"))
    assert_array_equal(apart.x, together.x)


@pytest.mark.parametrize(
    ("solver", "options", "status"),
    [
        ("GD", {"budget": 1e-12}, "budget"),
        ("signProx", {"max_bits": 5000}, "max_bits"),
        ("PGM[step=1e6]", {}, "diverged"),
        ("sklearn", {"tol": 0}, "stalled"),
    ],
)
def test_the_status_says_why_it_did_not_converge(solver, options, status):
    assert solve(RIDGE, solver, **options).status == status


@pytest.mark.parametrize("solver", [None, "Newton", "AMO"])
def test_zero_targets_give_a_zero_kernel(rng, tmp_path, solver):
    np.savez(tmp_path / "a.npz", x=rng.normal(size=50), y=np.zeros(50))
    fit = solve("signals", solver, inputs=f"{tmp_path}/a.npz::x", targets=f"{tmp_path}/a.npz::y", taps=3)
    assert fit.status == "converged" and not fit.x.any()


@pytest.mark.parametrize("solver", ["PAMO", "AMO", "GD"])
def test_few_iterates_are_checked_and_few_are_wasted(monkeypatch, solver):
    checks, check = [], Optimality.__call__
    with monkeypatch.context() as counted:
        counted.setattr(Optimality, "__call__", lambda *arguments: checks.append(1) or check(*arguments))
        fit = solve("digits[n_signals=2]", solver)
    iterations, needed = fit.trace["iteration"].iloc[-1], fit.trace.query("stationarity <= 1e-8")["iteration"].iloc[0]
    assert 0 < len(checks) <= 3 + iterations / 25
    assert iterations <= 1.25 * needed + 1


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["simulate"], {}, "Unknown dataset 'simulate'.*simulated"),
        ([TINY, "AM0"], {}, "Unknown solver 'AM0'.*AMO"),
        ([TINY], {"tapz": 3}, "unknown parameter 'tapz'.*taps"),
        ([TINY, "AMO[step=1]"], {}, "unknown parameter 'step'"),
        ([TINY, "PGM[step=[1,2]]"], {}, "one value"),
        ([TINY, "nowhere.py"], {}, "nowhere.py: no such file"),
        ([TINY, "AMO"], {"penalty": "l1"}, "AMO does not suit this problem: needs a smooth penalty"),
        ([TINY, "SPGM[sampling=noise,blocks=2]"], {}, "sampling must be data"),
        ([TINY], {"taps": [1, 2]}, "taps must be an integer"),
        ([TINY], {"tol": -1}, "tol must be"),
        ([TINY], {"budget": 0}, "budget must be"),
        ([TINY], {"seed": 0.5}, "seed must be"),
        ([TINY], {"max_passes": "many"}, "max_passes must be"),
        (["signals"], {}, "no data given"),
        (["signals"], {"inputs": 3, "targets": 4}, "inputs must be"),
        ([np.zeros(3)], {}, "Name the dataset"),
    ],
)
def test_bad_input_is_a_value_error_that_names_the_cause(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        solve(*arguments, **options)


def test_a_callback_sees_each_sample_and_may_stop_the_run():
    problem, seen = load_dataset(TINY)["problem"], []
    run_solver("GD[backtracking=True]", problem, lambda sample: seen.append(sample) or sample.iteration < 3)
    assert [sample.iteration for sample in seen] == [0, 1, 2, 3]
    assert np.all(np.diff([problem.prepare().value(sample.result["x"]) for sample in seen]) < 0)
    with pytest.raises(ZeroDivisionError):
        run_solver("AMO", problem, lambda sample: 1 / (2 - sample.iteration))


def test_the_example_of_the_layout_runs():
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/development.md").read_text(), re.DOTALL)[1], names := {})
    assert [type(names[key]).__name__ for key in ("design", "operator", "f")] == ["Blur", "Filter", "Model"]


def test_the_documented_examples_run(rng):
    page = (ROOT / "docs/python.md").read_text()
    first, recording, starting, watching = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(first + watching, names := {})
    assert_allclose(names["fit"].x.ravel()[:3], [1, 0.5, -0.3], atol=1e-5)
    assert len(names["values"]) == 6
    exec(starting, names)
    assert names["fit"].status == "converged" and names["fit"].trace["stationarity"].iloc[0] < 0.02

    stimuli = scipy.signal.lfilter([1], [1, -0.9], rng.normal(size=(7, 600, 8)), axis=1)
    kernel = rng.normal(size=(1, 1, 8, 2)) * np.hanning(40)[:, None, None]
    clean = scipy.signal.fftconvolve(stimuli[..., None], kernel, axes=1)[:, :600].sum(axis=2)
    exec(recording, names := {"stimuli": list(stimuli), "responses": list(rng.normal(clean, 2 * clean.std()))})
    assert len(recording.splitlines()) == 5 and np.isnan(names["predicted"][:39]).all()
    assert r2_score(clean[-1, 39:], names["predicted"][39:]) > 0.85
