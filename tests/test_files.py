"""Users' files as the datasets take them, and what is wrong with them."""

from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import scipy.io
import scipy.io.wavfile
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from benchmark_utils.errors import BadInput
from tests.helpers import endings, lagged, load, optimum, pose, run, snr_db
from tests.matlab_files import save_mat_73


@pytest.fixture(autouse=True)
def in_a_folder_with_spaces(tmp_path, monkeypatch):
    (folder := tmp_path / "mes données").mkdir()
    monkeypatch.chdir(folder)


def save(**arrays):
    for name, values in arrays.items():
        np.save(name, values)


def test_every_format_gives_scikit_learns_optimum(rng):
    x, y = rng.integers(-99, 99, (60, 2)), rng.integers(-99, 99, 60)
    save(x=x, y=y, x32=x.astype("f4"), big=x.astype(">f8"), fortran=np.asfortranarray(x), **{"é y": y[:, None]})
    np.savez("a.npz", x=x, y=y)
    scipy.io.savemat("a.mat", {"x": x, "row": y[None], "column": y[:, None], "s": {"x": x}})
    save_mat_73("b.mat", x=x, y=y, s={"y": y})
    scipy.sparse.save_npz("sparse.npz", scipy.sparse.csr_array(x))
    scipy.io.wavfile.write("x.wav", 8000, x.astype("f8"))
    scipy.io.wavfile.write("y.WAV", 8000, y.astype("f4"))
    np.savetxt("a.tsv", np.column_stack([x, y]), delimiter="\t", header="u\tv\ty", comments="")
    np.savetxt("a.txt", np.column_stack([x, y]))
    expected = Ridge(60e-3, fit_intercept=False).fit(lagged(x.T[None], 4, 1), y).coef_
    for inputs, targets in [
        *((name, "y.npy") for name in ("x.npy", "x32.npy", "big.npy", "fortran.npy")),
        ("a.npz::x", "a.npz::y"),
        ("a.mat::x", "a.mat::row"),
        ("a.mat::x", "a.mat::column"),
        ("b.mat::x", "b.mat::y"),
        ("a.mat::s/x", "b.mat::s/y"),
        ("sparse.npz", "y.npy"),
        ("x.wav", "y.WAV"),
        ("a.tsv::u,v", "a.tsv::y"),
        ("a.txt::1,2", "é y.npy"),
    ]:
        settings = {"taps": 4, "shift": 1, "edges": "zero", "intercept": False, "reg": 1e-3}
        assert_allclose(optimum(pose("signals", inputs=inputs, targets=targets, **settings)), expected, atol=1e-10)


def test_several_signals_outputs_and_an_intercept(rng):
    save(x=(x := rng.normal(size=(3, 20, 2))), y=(y := rng.normal(size=(3, 20, 2)) + 5))
    X = lagged(x.transpose(0, 2, 1), 6)
    expected = Ridge(60e-3).fit(X, y.reshape(60, 2))
    dataset = "signals[inputs='x.npy',targets='y.npy',taps=6,intercept=True,edges=zero,reg=1e-3]"
    for record in run("-d", dataset, "-s", "PAMO", "-s", "sklearn", "-o", "deconv_phase[tol=1e-20]")[
        "final_results"
    ].dropna():
        assert_allclose(record["x"], expected.coef_.reshape(2, 2, 6), atol=1e-8)
        assert_allclose(record["intercept"], expected.intercept_, atol=1e-8)


def test_labels_are_taken_in_sorted_order():
    Path("t.csv").write_text("x,state\n0.5,up\n1.5,down\n0.1,up\n")
    save(y=[7, -1, 7])
    for targets in ("t.csv::state", "y.npy"):
        assert_array_equal(
            pose("signals", inputs="t.csv::x", targets=targets, loss="logistic", taps=1).loss.targets, [[1, 0, 1]]
        )


@pytest.fixture
def bad_files(rng):
    x = rng.normal(size=(30, 2))
    save(x=x, y=x[:, 0], short=x[1:, 0], wide=x.T, ones=np.ones(30), three=np.arange(30) % 3, complex=x + 1j)
    save(nan=np.where(np.arange(30) == 4, np.nan, 1), inf=np.where(x > 1, np.inf, x), pickled=np.array([{}, {}]))
    np.savez("a.npz", first=x, second=x)
    scipy.io.savemat("a.mat", {"signal": x, "note": "text"})
    for name, rate in (("slow.wav", 8000), ("fast.wav", 16_000)):
        scipy.io.wavfile.write(name, rate, x[:, 0])
    for name in ("x.npy", "a.npz", "a.mat", "slow.wav"):
        with open(name, "rb") as whole, open(f"cut_{name}", "wb") as cut:  # noqa: PTH123
            cut.write(whole.read()[:-100])
    with open("huge.npy", "wb") as file:  # noqa: PTH123
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})


@pytest.mark.usefixtures("bad_files")
@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"inputs": "a.npz::third"}, "a.npz: no key 'third'; it holds first, second"),
        ({"inputs": "a.mat"}, "a.mat: name one array.*signal, note"),
        ({"inputs": "a.mat::note"}, "a.mat::note: holds text"),
        ({"targets": "nan.npy"}, r"nan.npy: NaN at index \[4\]"),
        ({"inputs": "inf.npy"}, "inf.npy: infinity at index"),
        ({"targets": "short.npy"}, "x.npy.*30 samples.*short.npy.*lengths must match"),
        ({"inputs": "slow.wav", "targets": "fast.wav"}, "8000 Hz.*16000 Hz"),
        ({"inputs": "wide.npy"}, "wide.npy.*transposed"),
        ({"targets": "wide.npy"}, "wide.npy.*transposed"),
        ({"targets": "ones.npy", "loss": "logistic"}, "ones.npy has a single class"),
        ({"targets": "three.npy", "loss": "logistic"}, "three.npy has 3 classes"),
        ({"loss": "multinomial"}, "y.npy has 30 different values"),
        ({"inputs": "complex.npy"}, "complex.npy: holds complex"),
        ({"inputs": "pickled.npy"}, "pickled.npy: holds pickled"),
        ({"inputs": "huge.npy"}, "huge.npy: .*GB of memory"),
        ({"taps": 10**11}, "GB of memory"),
        ({"targets": None}, "both inputs and targets"),
        *(
            ({"inputs": name}, "cut_.*truncated")
            for name in ("cut_x.npy", "cut_a.npz::first", "cut_a.mat::signal", "cut_slow.wav")
        ),
    ],
)
def test_bad_recordings(parameters, message):
    with pytest.raises(BadInput, match=message) as refusal:
        load("signals", **{"inputs": "x.npy", "targets": "y.npy"} | parameters)
    assert "\n" not in refusal.value.message


@pytest.mark.usefixtures("bad_files")
@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"matrix": "wide.npy"}, "transposed"),
        ({"observed": "short.npy"}, "29 values"),
        ({"width": 3}, "width must divide"),
        ({"truth": "y.npy"}, "y.npy has shape"),
        ({"observed": "complex.npy"}, "complex"),
    ],
)
def test_bad_measurements(parameters, message):
    with pytest.raises(BadInput, match=message):
        load("measurements", **{"matrix": "x.npy", "observed": "y.npy"} | parameters)


@pytest.mark.parametrize("model", ["intensity", "linear"])
def test_a_complex_matlab_matrix_recovers_its_image(rng, model):
    H, image = rng.normal(size=(120, 20)) + 1j * rng.normal(size=(120, 20)), rng.random((4, 5))
    clean = H @ image.ravel()
    observed = clean if model == "linear" else np.where(np.abs(clean) == np.abs(clean).min(), -1e-3, np.abs(clean) ** 2)
    save_mat_73("m.mat", H=H, y=observed, x=image)
    data = load(
        "measurements", matrix="m.mat::H", observed="m.mat::y", truth="m.mat::x", width=5, model=model, reg=5e-3
    )
    assert data["problem"].design.shape == (4, 5)
    assert snr_db(optimum(data["problem"]), data["truth"]) > 50


AWKWARD = {
    "constant": lambda x, y: (np.column_stack([x, np.ones(len(x)), np.zeros(len(x))]), y),
    "duplicated": lambda x, y: (1e4 * np.column_stack([x, x]), y),
    "separable": lambda x, y: (x, x[:, 0]),
    "short": lambda x, y: (x[:6], np.arange(6.0) - 2.5),
    "huge": lambda x, y: (1e12 * x, 1e12 * y),
    "tiny": lambda x, y: (1e-12 * x, 1e-12 * y),
    "offset": lambda x, y: (x + 1e3, y),
}


@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_recordings_converge(rng, case, loss):
    x, y = AWKWARD[case](rng.normal(size=(200, 2)), rng.normal(size=200))
    edges = "zero" if case == "short" else "drop"
    save(x=x, y=y if loss == "squared" else y > 0)
    results = run(
        "-d",
        f"signals[inputs='x.npy',targets='y.npy',taps=9,loss={loss},intercept=True,edges={edges}]",
        "-s",
        "PAMO",
        "-s",
        "Newton",
    )
    assert endings(results) == {"PAMO": "converged", "Newton": "converged"}
    assert results["stop_val"].max() > 0


def test_pictures_pose_problems_of_their_shape(rng):
    PIL.Image.fromarray(rng.integers(0, 256, (6, 9), dtype=np.uint8)).save("grey.png")
    PIL.Image.fromarray(np.full((3, 3), 200, np.uint8)).save("a.jpg")
    assert pose("deblurring", image="grey.png", size=None, blur="a.jpg").design.shape == (6, 9)
    assert pose("phase_retrieval", image="grey.png", size=6).design.shape == (4, 6)
