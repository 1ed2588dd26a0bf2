"""Users' own operators, sparse matrices, penalties and losses, in plain Python and compiled."""

import gc
import os
import pickle
import re
import shlex
import weakref

import numpy as np
import pylops
import pyproximal
import pytest
import scipy.io
import scipy.ndimage
import scipy.optimize
import scipy.sparse
import skimage.data
import skimage.restoration
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.linalg import LinearOperator
from sklearn.linear_model import Lasso

from benchmark_utils.adapter.cache import data_fingerprint
from benchmark_utils.data.images import sized_image
from benchmark_utils.data.matrices import read_design
from benchmark_utils.data.synthesis import predict
from benchmark_utils.data.user_code import resolve
from benchmark_utils.driver.run import run as drive
from deconv_phase import solve
from tests.helpers import INSTALLED, ROOT, as_matrix, endings, final, load, make_solver, optimum, pose, run, snr_db

PAGE = (ROOT / "docs/new-problem.md").read_text()
MODEL, FIT, PENALTY, COMPILED, _ = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
COMMANDS = [shlex.split(line)[3:] for line in PAGE.splitlines() if line.startswith("benchopt run . ")]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "model.py").write_text(MODEL + PENALTY)
    (tmp_path / "compiled.py").write_text(COMPILED)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def follow(command, tol):
    place = command.index("--output")
    return run(*command[:place], *command[place + 2 :], "-o", f"deconv_phase[tol={tol},budget=60]")


def test_the_documented_operator_races_and_sharpens_the_picture(folder):
    results = follow(COMMANDS[0], 1e-5)
    assert endings(results) == dict.fromkeys(["APGM", "ADMM", "numpy-fista"], "converged")
    truth, enlarged = resolve("model.py::truth"), np.kron(resolve("model.py::y").reshape(64, 64), np.ones((2, 2)))
    ends = results.dropna(subset="status")
    assert (ends["objective_snr_db"] > snr_db(enlarged, truth) + 3).all() and (ends["objective_passes"] > 0).all()
    assert [axis["kind"] for axis in ends["final_results"].iloc[0]["axes"]] == ["space", "space"]


def test_the_documented_call_fits_the_same_operator(folder):
    exec(MODEL + FIT.replace("from model import A, y", ""), names := {})
    assert names["fit"].status == "converged" and snr_db(names["fit"].x, names["truth"]) > 20


def test_the_documented_penalty_races(folder):
    assert endings(follow(COMMANDS[1], 1e-4)) == dict.fromkeys(["APGM", "ADMM", "pyproximal"], "converged")


def test_the_compiled_operator_and_penalty_reach_the_closed_form(folder):
    results = follow(COMMANDS[2], 1e-12)
    assert endings(results) == dict.fromkeys(["AMO", "APGM", "numpy-fista"], "converged")
    A = 0.1 * np.tri(200)
    expected = np.linalg.solve(A.T @ A + 0.1 * np.eye(200), A.T @ resolve("compiled.py::y") + 0.1)
    for record in results["final_results"].dropna():
        assert_allclose(record["x"], expected, atol=5e-3)


def operator(matrix, **changes):
    functions = {"matvec": matrix.__matmul__, "rmatvec": matrix.conj().T.__matmul__}
    return LinearOperator(matrix.shape, **functions | changes, dtype=float)


FORMS = {
    "operator": operator,
    "pylops": lambda A: pylops.MatrixMult(A, dtype=A.dtype),
    "sparse": scipy.sparse.coo_array,
}


@given(st.sampled_from(list(FORMS)), st.integers(1, 90), st.integers(1, 12), st.booleans(), st.booleans())
def test_every_form_of_a_matrix_has_its_products_and_blocks(form, rows, columns, is_complex, complex_field):
    rng = np.random.default_rng(rows)
    matrix = rng.normal(size=(rows, columns)) + (1j * rng.normal(size=(rows, columns)) if is_complex else 0)
    matrix[1:] *= rng.random((rows - 1, columns)) < 0.4
    design = read_design(FORMS[form](matrix), None, None, complex_field)
    x = rng.normal(size=columns) + (1j * rng.normal(size=columns) if complex_field else 0)
    z, r = predict(design, x), rng.normal(size=design.output_shape)
    assert_allclose(z[0] + 1j * z[1:].sum(axis=0), matrix @ x, atol=1e-12)
    assert_allclose(design.prepare().adjoint(r), r.ravel() @ as_matrix(design), atol=1e-12)
    forward, adjoint = design.in_numpy(np.float64)
    assert_allclose(forward(x.view(float)), z, atol=1e-12)
    assert_allclose(adjoint(r), r.ravel() @ as_matrix(design), atol=1e-12)

    field = "complex" if complex_field else "real"
    problem = pose("measurements", matrix=FORMS[form](matrix), observed=1 + rng.random(rows), field=field, reg=0)
    gradients = [problem.block(k, min(rows, 3)).prepare().data_term(x)[1] for k in range(min(rows, 3))]
    assert_allclose(np.mean(gradients, axis=0), problem.prepare().data_term(x)[1], atol=1e-9)


@pytest.fixture
def lasso(rng):
    matrix = rng.normal(size=(40, 30))
    observed = matrix @ (rng.normal(size=30) * (rng.random(30) < 0.3)) + 0.1 * rng.normal(size=40)
    return {"matrix": matrix, "observed": observed, "model": "linear", "penalty": "l1", "reg": 2.0}


class SoftThreshold:
    """It spoils its arguments, and returns the same array every time."""

    result = np.empty(30)

    def __call__(self, x):
        return np.abs(x, out=x).sum()

    def prox(self, v, weight):
        v -= np.clip(v, -weight, weight)
        self.result[:] = v
        return self.result


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("penalty", ["l1", SoftThreshold(), pyproximal.L1()])
def test_a_lasso_in_any_form_is_scikit_learns(lasso, form, penalty, positive):
    theirs = Lasso(2.0 / 40, fit_intercept=False, positive=positive, tol=1e-12).fit(lasso["matrix"], lasso["observed"])
    fit = solve(
        "measurements", **lasso | {"matrix": FORMS[form](lasso["matrix"]), "penalty": penalty}, positive=positive
    )
    assert fit.status == "converged"
    assert_allclose(fit.x, theirs.coef_, atol=1e-6)


def test_every_solver_that_suits_a_matrix_suits_an_operator_and_its_calls_are_its_passes(lasso):
    matrix, calls, raced = lasso["matrix"], [], set()
    counting = operator(
        matrix, matvec=lambda x: calls.append(1) or matrix @ x, rmatvec=lambda z: calls.append(1) or z @ matrix
    )
    stored, own = (
        pose("measurements", **lasso),
        pose("measurements", **lasso | {"matrix": counting, "penalty": SoftThreshold()}),
    )
    f = stored.prepare()
    for name in INSTALLED:
        if isinstance(make_solver(name, stored), str):
            continue
        solver, samples = make_solver(name, own), []
        calls.clear()
        drive(solver, lambda sample, samples=samples: samples.extend([sample, len(calls)]), first=150)
        assert samples[0].result["passes"] == samples[1], name
        least = f.value(optimum(stored))
        assert f.value(samples[0].result["x"]) - least < 0.05 * (f.value(f.x0) - least), name
        raced.add(name)
    assert raced >= {
        "PGM",
        "APGM",
        "ADMM",
        "ChambollePock",
        "SPGM",
        "signProx",
        "ProxSVRG",
        "numpy-fista",
        "pyproximal",
    }


def test_a_constraint_is_kept_by_what_every_solver_returns(lasso):
    expected = scipy.optimize.lsq_linear(lasso["matrix"], lasso["observed"], (-0.3, 0.2), tol=1e-14).x
    for solver, reg in (("ADMM", None), ("APGM", 0), ("ChambollePock", 1.0)):
        fit = solve("measurements", solver, **lasso | {"penalty": pyproximal.Box(-0.3, 0.2), "reg": reg})
        assert fit.status == "converged" and fit.x.min() >= -0.3 and fit.x.max() <= 0.2
        assert_allclose(fit.x, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("dataset", "parameters"),
    [
        ("simulated", {"n_samples": 300, "taps": 6, "reg": 0.01}),
        ("spikes", {"taps": 8, "reg": 1e-3}),
        ("deblurring", {"size": 24, "reg": 1e-2}),
        ("phase_retrieval", {"size": 6, "ratio": 8, "field": "complex", "operator": "complex_gaussian", "reg": 1e-4}),
        ("ptychography", {"size": 24, "frame_size": 16, "reg": 0.1}),
    ],
)
def test_every_kind_of_problem_takes_a_penalty_in_plain_python(dataset, parameters):
    ours, theirs = (pose(dataset, penalty=penalty, **parameters) for penalty in ("l1", pyproximal.L1()))
    assert_allclose(final("PGM", theirs, 30), final("PGM", ours, 30), atol=1e-9)


def test_the_weight_of_a_users_penalty_follows_a_pictures_noise(folder):
    truth = resolve("model.py::truth")
    observed = scipy.ndimage.convolve(truth, np.ones((3, 3)) / 9, mode="wrap") + 0.05 * np.random.default_rng(0).normal(
        size=truth.shape
    )
    given = {"observed": observed, "blur": np.ones((3, 3)) / 9, "penalty": "model.py::cosines"}
    with pytest.raises(ValueError, match=r"(?s)cannot reshape.*open borders, its shape is \(132, 132\)"):
        solve("deblurring", **given)
    given["borders"] = "periodic"
    fit = solve("deblurring", **given, tol=1e-4)
    others = [solve("deblurring", **given, reg=factor * fit.reg, tol=1e-4).x for factor in (0.3, 3)]
    assert snr_db(fit.x, truth) > max(snr_db(x, truth) for x in (observed, *others))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rmatvec": lambda z: 4 * np.cumsum(z[::-1])[::-1]}, "not the adjoint of matvec: it is 4 times that"),
        ({"rmatvec": np.cumsum}, "not the adjoint of matvec: .* differ by"),
        ({"rmatvec": None}, "has no adjoint"),
        ({"matvec": lambda x: np.cumsum(x) + 1}, "not linear"),
        ({"matvec": lambda x: np.cumsum(abs(x))}, "not linear"),
        ({"matvec": lambda x: x * np.nan}, "NaN"),
        ({"matvec": np.zeros_like}, "zeros"),
    ],
)
def test_a_flawed_operator_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        solve("measurements", matrix=operator(np.tri(50), **changes), observed=np.ones(50), model="linear")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("return self.step * np", "return np", "adjoint is not the adjoint of forward: it is 10 times that"),
        ("z[0] = ", "other = ", "forward gives only zeros"),
        ("(1, 200)", "(200,)", "output_shape a pair"),
        ("return (v + weight * self.centre)", "v += weight * self.centre\n        return v", "leave v as it is"),
        ("return x - self.centre", "return x", "gradient is not the derivative of value"),
        ("v, weight, accuracy, dual", "v, weight", r"Distance.prox .* must take \(self, v, weight, accuracy, dual\)"),
    ],
)
def test_mistakes_in_compiled_code_are_named(folder, right, wrong, message):
    (folder / "compiled.py").write_text(COMPILED.replace(right, wrong))
    with pytest.raises((ValueError, TypeError), match=message):
        pose(COMMANDS[2][-1])


def test_a_bound_that_changes_makes_other_data(lasso):
    posed = (load("measurements", **lasso | {"penalty": pyproximal.Box(0, top)}) for top in (200, 200, 100))
    first, same, other = (data_fingerprint(**data) for data in posed)
    assert first == same != other


def test_an_adjoint_that_is_wrong_only_at_the_borders_is_named_and_float32_is_not():
    def blur(x, mode="nearest"):
        return scipy.ndimage.uniform_filter(x.reshape(300, 300), 5, mode=mode)

    with pytest.raises(ValueError, match="not the adjoint"):
        read_design(LinearOperator((90_000, 90_000), blur, blur), None, None, False)
    narrow = LinearOperator((90_000, 90_000), *[lambda x: blur(x.astype(np.float32), "wrap")] * 2)
    assert read_design(narrow, None, 300, False).shape == (300, 300)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"matrix": np.cumsum}, "matrix must be .* a linear operator"),
        ({"matrix": "model.py::blur"}, "must be a matrix, an operator with"),
        ({"matrix": "model.py::B"}, "defines no 'B'; it has .*adjoint, A"),
        ({"matrix": "model.py"}, "needs a name"),
        ({"matrix": "other.py::A"}, "no such file"),
        ({"matrix": scipy.sparse.csr_array((40, 30))}, "all zeros"),
        ({"matrix": scipy.sparse.eye_array(40, 30) * np.nan}, "NaN"),
        ({"matrix": scipy.sparse.csr_array((np.ones(40), np.arange(40), np.arange(41)), (40, 30))}, "count from 0"),
        ({"height": 5}, "height goes with width"),
        ({"height": 4, "width": 5}, "height × width must divide the 30 columns"),
        (
            {"penalty": type("P", (SoftThreshold,), {"prox": lambda _, v, w: v - v.clip(-1, 1)})()},
            "does not lower",
        ),
        ({"observed": np.ones(40, complex)}, "only with field=complex"),
        ({"matrix": pylops.Identity((5, 8)), "observed": np.ones((8, 5))}, r"it must be \(5, 8\)"),
        ({"penalty": np.abs}, "penalty must be .* an object with a prox"),
        ({"penalty": "model.py::SparseCosines"}, "must be an object with"),
        ({"penalty": type("P", (SoftThreshold,), {"prox": lambda *_: np.zeros(3)})()}, "prox must return 30 numbers"),
        ({"penalty": type("P", (SoftThreshold,), {"prox": lambda *_: None})()}, "prox must return 30 numbers"),
        ({"penalty": type("P", (SoftThreshold,), {"__call__": lambda _, x: abs(x)})()}, "must return one real number"),
    ],
)
def test_other_mistakes_are_named(folder, lasso, changes, message):
    with pytest.raises(ValueError, match=message):
        solve("measurements", **lasso | changes)


@pytest.mark.parametrize("solver", ["APGM", "ADMM", "numpy-fista"])
@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("where", ["matrix", "penalty"])
def test_an_exception_in_the_users_code_reaches_them_as_it_is(lasso, solver, kind, where):
    mine, calls = kind("mine"), iter(range(15))

    def failing(function):
        def call(*arguments):
            if next(calls, None) is None:
                raise mine
            return function(*arguments)

        return call

    own = {"matrix": operator(lasso["matrix"], matvec=failing(lasso["matrix"].dot)), "penalty": SoftThreshold()}
    own["penalty"].prox = failing(own["penalty"].prox)
    with pytest.raises(kind) as caught:
        solve("measurements", solver, **lasso | {where: own[where]})
    assert caught.value is mine and caught.traceback[-1].name == "call"


def test_an_edit_to_the_users_code_or_data_redoes_the_runs_and_a_comment_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "import numpy as np, scipy.sparse.linalg as s\nA = s.aslinearoperator(np.load('a.npy'))\ny = np.arange(9)\n"
    dataset = "measurements[matrix='mine.py::A',observed='mine.py::y',model=linear,penalty=l2,reg=1]"

    def times(text, gain):
        (tmp_path / "mine.py").write_text(text)
        np.save("a.npy", gain * np.tri(9))
        return list(run("-d", dataset, "-s", "AMO", cache=True)["time"])

    first = times(code, 1)
    assert times(code + "# a comment\n", 1) == first
    assert times(code + "unused = 1\n", 1) != first
    assert times(code + "# another comment\n", 2) != first


def test_each_call_sees_the_files_as_they_are_now_and_each_file_its_own_neighbours(tmp_path):
    def gain_found(name, factor, gain):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        (folder / "helper_of_mine.py").write_text(f"factor = {factor}\n")
        np.save(folder / "gain.npy", gain)
        code = f"import numpy, helper_of_mine\nA = helper_of_mine.factor * numpy.load({str(folder / 'gain.npy')!r})\n"
        (folder / "mine.py").write_text(code)
        return 1 / solve("measurements", matrix=f"{folder}/mine.py::A", observed=[1], model="linear", reg=0).x[0]

    found = [gain_found(*case) for case in (("a", 1, [[1]]), ("a", 1, [[2]]), ("a", 30, [[2]]), ("b", 5, [[2]]))]
    assert_allclose(found, [1, 2, 60, 10], rtol=1e-3)


def test_compiled_code_keeps_the_operator_alive_and_then_lets_it_go(lasso):
    given = operator(lasso["matrix"])
    watched, problem = weakref.ref(given), pose("measurements", **lasso | {"matrix": given})
    iterates = make_solver("APGM", problem).iterate(problem.prepare())
    expected = final("APGM", problem, 3)
    del given, problem
    gc.collect()
    assert_allclose([next(iterates) for _ in range(3)][-1], expected)

    given = operator(lasso["matrix"])
    watched = weakref.ref(given)
    solve("measurements", **lasso | {"matrix": given})
    del given
    gc.collect()
    assert watched() is None


def test_a_named_operator_and_penalty_reach_another_process(folder):
    names = {"matrix": "model.py::A", "observed": "model.py::y", "penalty": "model.py::cosines"}
    problem = pose("measurements", **names, model="linear", reg=0.01)
    parcel = pickle.dumps(problem)
    os.chdir(ROOT)
    assert_array_equal(final("APGM", pickle.loads(parcel), 5), final("APGM", problem, 5))


@pytest.mark.parametrize("file", ["a.npz", "a.mat", None])
def test_a_sparse_matrix_stays_sparse(tmp_path, rng, file):
    size = 200_000
    matrix = scipy.sparse.diags_array([1.0, 3.0, 1.0], offsets=[-700, 0, 1], shape=(size, size), format="csc")
    scipy.sparse.save_npz(tmp_path / "a.npz", matrix)
    scipy.io.savemat(tmp_path / "a.mat", {"A": matrix})
    truth = rng.normal(size=size)
    fit = solve(
        "measurements",
        matrix=tmp_path / file if file else matrix,
        observed=matrix @ truth,
        model="linear",
        penalty="l2",
        reg=0,
    )
    assert_allclose(fit.x, truth, atol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, operator, scipy.sparse.csr_array])
def test_a_volume_is_smoothed_along_every_axis(rng, form):
    noisy = rng.normal(size=(4, 5, 6))
    rotation = np.linalg.qr(rng.normal(size=(120, 120)))[0]
    given = {"matrix": form(rotation), "observed": rotation @ noisy.ravel(), "model": "linear", "penalty": "tv_iso"}
    fit = solve("measurements", **given, height=5, width=6, reg=0.3, tol=1e-6)
    assert fit.status == "converged"
    assert_allclose(fit.x, skimage.restoration.denoise_tv_chambolle(noisy, 0.3, eps=0, max_num_iter=3000), atol=2e-3)


@pytest.mark.parametrize("picture", ["phantom", "coins"])
@pytest.mark.parametrize("noise", [0.0, 0.03, 0.1])
@pytest.mark.parametrize("kind", [pylops.Identity, pylops.signalprocessing.FFT2D])
def test_denoising_gets_about_the_best_weight(rng, picture, noise, kind):
    truth = sized_image(picture, 56)
    A = kind(truth.shape) if kind is pylops.Identity else kind(truth.shape, real=True)
    clean = A @ truth
    errors = rng.normal(size=clean.shape) + (1j * rng.normal(size=clean.shape) if np.iscomplexobj(clean) else 0)
    given = {"matrix": A, "observed": clean + noise * errors, "model": "linear"}
    others = [solve("measurements", **given, reg=factor * noise).x for factor in (0.25, 0.5, 1)] if noise else []
    best = max((snr_db(x, truth) for x in others), default=45)
    assert snr_db(solve("measurements", **given).x, truth) > best - 1.5


def test_noise_in_a_few_fourier_samples_is_not_taken_for_signal(rng):
    truth, f = skimage.data.camera()[90:218:2, 190:318:2] / 255, np.fft.fftfreq(64)
    kept = np.flatnonzero(rng.random((64, 64)) * np.hypot(f[:, None], f) < 0.06)
    A = pylops.Restriction(truth.size, kept, dtype=complex) @ pylops.signalprocessing.FFT2D(truth.shape)
    observed = A @ truth.ravel() + 0.03 * rng.normal(size=kept.size)
    given = {"matrix": A, "observed": observed, "model": "linear", "penalty": "tv_iso", "width": 64}
    best = max(snr_db(solve("measurements", **given, reg=reg).x, truth) for reg in (1e-4, 1e-3, 1e-2))
    assert snr_db(solve("measurements", **given).x, truth) > best - 1


def test_a_pylops_operator_brings_its_shape_and_takes_a_picture(rng):
    truth = skimage.data.camera()[100:132, 200:240] / 255
    blur = pylops.signalprocessing.Convolve2D(truth.shape, np.ones((3, 3)) / 9, offset=(1, 1))
    observed = blur @ truth + 0.01 * rng.normal(size=truth.shape)
    fit = solve("measurements", matrix=blur, observed=observed, model="linear", penalty="tv_iso")
    assert fit.status == "converged" and snr_db(fit.x, truth) > snr_db(observed, truth) + 3


@pytest.mark.parametrize("form", FORMS)
def test_intensities_through_masks_of_zeros_and_ones(rng, form):
    truth, masks = np.kron(rng.random((3, 3)), np.ones((4, 4))), 1.0 * (rng.random((500, 144)) < 0.5)
    fit = solve("measurements", matrix=FORMS[form](masks), observed=(masks @ truth.ravel()) ** 2, width=12, reg=1e-2)
    assert fit.status == "converged" and snr_db(fit.x, truth) > 40


COUNTS = """
import math
import numpy as np
from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.losses import Loss
from benchmark_utils.operators.matrix import Matrix

rng = np.random.default_rng(0)
A = rng.random((80, 10)) ** 6 + 0.02 * rng.normal(size=(80, 10)) + 0.03
y = 0.01 + rng.poisson(np.maximum(A @ (30 * rng.random(10) ** 4), 0))


class Counts(Loss):
    name = "counts"
    is_convex = has_prox = True
    domain = (0, math.inf)

    def evaluate(self, z, slope, lo, hi):
        cost = 0.0
        for i in range(lo, hi):
            if z[0, i] <= 0:
                raise AssertionError("outside the domain")
            slope[0, i] = 1 - self.targets[0, i] / z[0, i]
            cost += z[0, i] - self.targets[0, i] * (1 + math.log(z[0, i] / self.targets[0, i]))
        return cost

    def curve(self, z, slope, change, out, lo, hi):
        for i in range(lo, hi):
            out[0, i - lo] = self.targets[0, i] / z[0, i] ** 2 * change[0, i]


class Dataset(ProblemDataset):
    name = "counts"
    parameters = {"penalty": ["l2"], "reg": [1e-3], "start": [50.0]}

    def get_data(self):
        return self.pose(Matrix(A[None], (10,)), Counts(y), x0=np.full(10, self.start))
"""


def test_solvers_keep_to_a_losss_domain(tmp_path):
    (file := tmp_path / "counts.py").write_text(COUNTS)
    A, y = resolve(f"{file}::A"), resolve(f"{file}::y")
    names = ["AMO", "Newton", "PGM", "APGM", "ADMM", "ChambollePock"]
    results = run("-d", file, *(f"-s{name}" for name in names), "-o", "deconv_phase[budget=60]")
    assert endings(results) == dict.fromkeys(names, "converged") and np.isinf(results["objective_value"]).any()
    for name in names:
        fit = solve(file, name)
        assert fit.status == "converged" and 0.5 < fit.metrics["score"] < 1
        assert (A @ fit.x).min() > 0 and abs(A.T @ (1 - y / (A @ fit.x)) + 1e-3 * fit.x).max() < 1e-4
    for name in ("APGM", "ADMM"):
        assert solve(file, name, penalty="tv", reg=0.05).status == "converged"
    with pytest.raises(ValueError, match="outside the loss's domain"):
        solve(file, start=0.0)
