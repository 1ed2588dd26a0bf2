"""Users' files: every format, as people save them, and what is wrong with them."""

import itertools

import h5py
import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import scipy.io
import scipy.io.wavfile
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from benchmark_utils.data.arrays import read_array
from benchmark_utils.data.images import load_image
from benchmark_utils.errors import BadInput
from tests.helpers import endings, lagged, load, optimum, pose, run, snr_db


@pytest.fixture(autouse=True)
def in_a_folder_with_spaces(tmp_path, monkeypatch):
    (folder := tmp_path / "mes données").mkdir()
    monkeypatch.chdir(folder)


def save(**arrays):
    for name, values in arrays.items():
        np.save(name, values)


def save_mat_73(name, **arrays):
    with h5py.File(name, "w", userblock_size=512) as file:
        for key, values in arrays.items():
            stored = np.atleast_2d(values).T
            if np.iscomplexobj(stored):
                stored = np.rec.fromarrays([stored.real, stored.imag], names="real,imag")
            file[key] = stored


def table(text, columns="", **options):
    with open("t.csv", "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        file.write(text)
    return read_array(f"t.csv::{columns}", **options).values


def test_every_format_gives_scikit_learns_optimum(rng):
    x, y = rng.integers(-99, 99, (60, 2)), rng.integers(-99, 99, 60)
    save(x=x, y=y, x32=x.astype("f4"), big=x.astype(">f8"), fortran=np.asfortranarray(x), **{"é y": y[:, None]})
    np.savez("a.npz", x=x, y=y)
    scipy.io.savemat("a.mat", {"x": x, "row": y[None], "column": y[:, None]})
    save_mat_73("b.mat", x=x, y=y)
    scipy.io.wavfile.write("x.wav", 8000, x.astype("i2"))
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
        ("x.wav", "y.WAV"),
        ("a.tsv::u,v", "a.tsv::y"),
        ("a.txt::1,2", "é y.npy"),
    ]:
        assert_allclose(optimum(pose("signals", inputs=inputs, targets=targets, taps=4, shift=1)), expected, atol=1e-10)


def test_several_signals_outputs_and_an_intercept(rng):
    save(x=(x := rng.normal(size=(3, 20, 2))), y=(y := rng.normal(size=(3, 20, 2)) + 5))
    X = np.column_stack([lagged(x.transpose(0, 2, 1), 6), np.ones(60)])
    expected = Ridge(60e-3, fit_intercept=False).fit(X, y.reshape(60, 2)).coef_
    dataset = "signals[inputs='x.npy',targets='y.npy',taps=6,intercept=True]"
    for record in run("-d", dataset, "-s", "PAMO", "-s", "sklearn", "-o", "deconv_phase[tol=1e-20]")[
        "final_results"
    ].dropna():
        assert_allclose(record["x"], expected[:, :-1].reshape(2, 2, 6), atol=1e-8)
        assert_allclose(record["intercept"], expected[:, -1], atol=1e-8)


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1.5,2\n-0.25,4\n3,6\n",
        "\ufeffa,b\r\n1.5,2\r\n-0.25,4\r\n3,6",
        "a;b\n1,5;2\n-0,25;4\n3;6\n",
        'a,b\n"1,5",2\n"-0,25",4\n3,6\n',
        "a\tb\n1.5\t2\n-0.25\t4\n3\t6\n",
        "a b\n1.5   2\n-0.25 4\n3  6\n",
        "a b\n1,5 2\n-0,25 4\n3 6\n",
        " A , B \n1.5, 2\n-0.25, 4\n3, 6\n",
        "Run 7, left ear\n\n# a comment\na,b\n1.5,2\n\n-0.25,4\n,\n3,6\n\n",
        "Title,,\na,b,\n1.5,2,\n-0.25,4,\n3,6,\n",
        "Rate,1000\na,b\ns,V\n1.5,2\n-0.25,4\n3,6\n",
        "# a,b\n# more\n1.5,2\n-0.25,4\n3,6\n",
        "# a,b\n1.5,2\n-2.5e-1,4\n3,6\n",
        '"a","b"\n"1.5","2"\n"-0.25","4"\n"3","6"\n',
    ],
)
def test_tables_as_people_save_them(text):
    assert_array_equal(table(text), [[1.5, 2], [-0.25, 4], [3, 6]])
    assert_array_equal(table(text, "b, a"), [[2, 1.5], [4, -0.25], [6, 3]])


@given(
    st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 3), min_size=2, max_size=6),
    st.sampled_from([",", ";", "\t", " ", ", "]),
    st.sampled_from(["", "title\n", "x y z\n"]),
)
def test_any_numbers_survive(rows, separator, heading):
    text = heading.replace(" ", separator) + "\n".join(separator.join(map(repr, row)) for row in rows)
    assert_array_equal(table(text), rows)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1.5\n2\n", [[1.5], [2]]), ("x\n1,5\n2,25\n", [[1.5], [2.25]]), ("a,b\n1,5\n2,25\n", [[1, 5], [2, 25]])],
)
def test_one_column_or_two(text, expected):
    assert_array_equal(table(text), expected)


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("a,b\n1.0,2\n", "c", "no column named 'c'; its columns are a, b"),
        ("1.0,2\n3,4\n", "c", "it has no header; use 1 to 2"),
        ("a,a\n1.0,2\n", "a", "several columns named 'a'"),
        ("a,b\n1.0,2\n3,\n5,6.5\n", "", "line 3, column 2: empty cell"),
        ("a,b\n1.0,2\n,4\n5,6.5\n", "", "line 3, column 1: empty cell"),
        ("1.0,\n3.5,4\n5,6.5\n", "", "line 1, column 2: empty cell"),
        ("a,b\nnan,nan\n3.5,4\n", "", "line 2, column 1: 'nan' is not a finite number"),
        ("a,b\n1.0,oops\n3.5,4\n", "", "line 2, column 2: 'oops'"),
        ("x\noops\n3.5\n4\n", "x", "line 2, column 1: 'oops'"),
        ("a,b\n1.0,2\n3.5,4,5\n5.5,6\n", "", "line 3 has 3 cells"),
        ("1,5\n2,25\n", "", "two columns or a decimal comma"),
        ("a\tb\n1,234\t2\n5,678\t3\n", "", "decimals or thousands"),
        (",a\n0,1.5\n1,2.5\n", "", "may be an index"),
        ("0,1\n0.5,1.5\n1.5,2.5\n", "", "numbered column names"),
        ("t,a\n1,0.5\n2,1.5\n3,1.5\nTotal,3.5\n", "a", "line 5.*'Total'"),
        ("x\nabout 1.5\n3.5\n4\n", "", "line 2, column 1: 'about 1.5' may be a heading or a bad value"),
        ('"a" "b"\n"1" 0.1 0.2\n"2" 0.3 0.4\n', "", "line 1 has 2 cells, but the rows have 3"),
        ("a b c\n1.0 2.0 3.0\n4.0     6.0\n7.0 8.0 9.0\n", "b", "line 3 has 2 cells"),
        ("Rate,1000\n0.1,0.5\n0.2,0.6\n", "2", "line 1, column 1: 'Rate'"),
        ("a;b\n0,5;1.234\n0,7;987\n", "b", "may mark thousands"),
        ("# columns: a b\n0.5 1.5\n2.5 3.5\n", "a", "it has no header"),
        ("0\n0.5\n1.5\n", "", "numbered column names"),
        ("\n\n", "", "empty"),
    ],
)
def test_doubtful_tables_are_refused(text, columns, message):
    with pytest.raises(BadInput, match=f"t.csv: .*{message}"):
        table(text, columns)


def test_labels_are_taken_in_sorted_order():
    table("x,state\n0.5,up\n1.5,down\n0.1,up\n", "x")
    save(y=[7, -1, 7])
    for targets in ("t.csv::state", "y.npy"):
        assert_array_equal(
            pose("signals", inputs="t.csv::x", targets=targets, loss="logistic").loss.targets, [[1, 0, 1]]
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
    data = load("measurements", matrix="m.mat::H", observed="m.mat::y", truth="m.mat::x", width=5, model=model)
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
    save(x=x, y=y if loss == "squared" else y > 0)
    results = run(
        "-d", f"signals[inputs='x.npy',targets='y.npy',taps=9,loss={loss},intercept=True]", "-s", "PAMO", "-s", "Newton"
    )
    assert endings(results) == {"PAMO": "converged", "Newton": "converged"}
    assert results["stop_val"].max() > 0


def test_pictures_of_any_depth_and_shape(rng):
    levels = rng.integers(0, 65536, (6, 9), dtype=np.uint16)
    for name in ("grey.png", "grey.tif", "colour.png", "colour.tif"):
        imagecodecs.imwrite(name, np.dstack([levels] * 3) if "colour" in name else levels)
        assert_allclose(load_image(name), levels / 65535)
    ramp = np.linspace(0, 255, 54).reshape(6, 9).astype(np.uint8)
    for name, mode in (("a.PNG", "L"), ("p.png", "P"), ("a.png", "RGBA"), ("a.jpg", "RGB"), ("c.jpeg", "CMYK")):
        PIL.Image.fromarray(ramp).convert(mode).save(name, quality=100)
        assert_allclose(load_image(name), ramp / 255, atol=0.02)
    tifffile.imwrite("white.tif", 65535 - levels, photometric="miniswhite")
    tifffile.imwrite("float.tif", levels / 65535)
    tifffile.imwrite("signed.tif", (levels // 2).astype(np.int16))
    for name in ("white.tif", "float.tif", "signed.tif"):
        assert_allclose(load_image(name), levels / 65535, atol=1e-4)
    for orientation, name in itertools.product(range(1, 9), ("turned.png", "turned.tif")):
        picture = PIL.Image.fromarray(ramp).convert("RGB")
        picture.getexif()[274] = orientation
        picture.save(name, exif=picture.getexif())
        assert_allclose(load_image(name), np.asarray(PIL.ImageOps.exif_transpose(picture))[..., 0] / 255)
    assert pose("deblurring", image="grey.png", size=None, blur="a.jpg").design.shape == (6, 9)
    assert pose("phase_retrieval", image="grey.png", size=6).design.shape == (4, 6)
