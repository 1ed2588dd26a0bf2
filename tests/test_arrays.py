"""Arrays from sound, MATLAB and HDF5 files and from memory, and what reading them costs."""

import os
import struct
import subprocess
import sys
import tracemalloc
import wave
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

from benchmark_utils.data import files
from benchmark_utils.data.arrays import read_array
from benchmark_utils.errors import BadInput
from tests.matlab_files import add_object_73, cell_array, save_mat_73, save_mat_with_object, struct_array

SAVERS = [lambda name, **arrays: scipy.io.savemat(name, arrays), save_mat_73]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_wav(name, samples, bits):
    levels = np.rint(samples * 2 ** (bits - 1)).astype(int) + 128 * (bits == 8)
    with wave.open(name, "wb") as file:
        file.setparams((1, bits // 8, 8000, 0, "NONE", ""))
        file.writeframes(b"".join(level.to_bytes(bits // 8, "little", signed=bits > 8) for level in levels.tolist()))


@pytest.mark.parametrize("depths", [(8, 8), (16, 24), (32, 16)])
def test_recordings_of_any_depths_give_the_kernel(rng, depths):
    sound, kernel = rng.uniform(-0.5, 0.5, 4000), [1, 0.5, -0.3]
    save_wav("x.wav", sound, depths[0])
    save_wav("y.wav", np.convolve(sound, kernel)[:4000], depths[1])
    x, y = read_array("x.wav"), read_array("y.wav")
    assert x.rate == 8000
    assert_allclose(x.values, sound, atol=2.0 ** -depths[0])
    windows = np.lib.stride_tricks.sliding_window_view(x.values, 3)[:, ::-1]
    assert_allclose(np.linalg.lstsq(windows, y.values[2:])[0], kernel, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "container", "endian"),
    [
        ("a.flac", "FLAC", "FILE"),
        ("a.aiff", "AIFF", "FILE"),
        ("a.aif", "AIFF", "LITTLE"),
        ("a.wav", "WAV", "BIG"),
        *(("a.wav", container, "FILE") for container in ("WAV", "WAVEX", "RF64", "W64", "CAF", "NIST")),
    ],
)
def test_sound_is_read_whole_or_refused(rng, name, container, endian):
    sound = rng.uniform(-1, 1, (9001, 3))
    soundfile.write(name, sound, 44_100, "PCM_24", endian, container)
    assert_allclose(read_array(name).values, sound, atol=2e-7)
    whole = Path(name).read_bytes()
    for length in (len(whole) // 2, len(whole) - 9):
        Path(name).write_bytes(whole[:length])
        with pytest.raises(BadInput, match="truncated"):
            read_array(name)


@pytest.mark.parametrize("container", ["WAV", "RF64"])
def test_metadata_neither_hide_a_cut_nor_count_as_one(container):
    soundfile.write("a.wav", sound := np.arange(-50, 50) / 64, 8000, "PCM_16", format=container)
    head, tag, samples = Path("a.wav").read_bytes().partition(b"data")
    notes = (b"JUNK" + struct.pack("<I", 2) + b"ab") * 300
    whole = head + notes + tag + samples + notes
    Path("a.wav").write_bytes(whole[:-5])
    assert_array_equal(read_array("a.wav").values, sound)
    Path("a.wav").write_bytes(whole[: -len(notes) - 2])
    with pytest.raises(BadInput, match="truncated"):
        read_array("a.wav")


def test_a_wav_from_a_pipe_has_no_length():
    save_wav("a.wav", np.array([0.5, -0.25]), 16)
    data = Path("a.wav").read_bytes()
    for size in (0xFFFFFFFF, 0x7FFFF000, 0x80000000, 3 * 10**9):
        Path(f"{size}.wav").write_bytes(data[:4] + b"\xff" * 4 + data[8:40] + struct.pack("<I", size) + data[44:])
    for size in (0xFFFFFFFF, 0x7FFFF000, 0x80000000):
        assert_array_equal(read_array(f"{size}.wav").values, [0.5, -0.25])
    with pytest.raises(BadInput, match="truncated"):
        read_array("3000000000.wav")


@pytest.mark.parametrize("layout", ["csr", "csc", "bsr", "coo", "dia"])
def test_scipys_sparse_files(rng, layout):
    matrix = (rng.normal(size=(6, 4)) + 1j) * (rng.random((6, 4)) < 0.4)
    for kind, compressed in (("array", True), ("matrix", False)):
        scipy.sparse.save_npz(f"{kind}.npz", getattr(scipy.sparse, f"{layout}_{kind}")(matrix), compressed)
        assert_array_equal(read_array(f"{kind}.npz", allow_complex=True).values, matrix)
    assert_array_equal(read_array("array.npz::shape").values, [6, 4])


def test_npz_files_that_are_not_sparse_or_too_large():
    np.savez("a.npz", data=np.ones(3), shape=[3], format="raw")
    scipy.sparse.save_npz("huge.npz", scipy.sparse.coo_array((10**7, 10**7)))
    for name, message in (("a.npz", "name one array"), ("huge.npz", "GB of memory")):
        with pytest.raises(BadInput, match=message):
            read_array(name)


@pytest.mark.parametrize("kind", ["string", "table", "categorical"])
def test_matlab_objects_hide_no_array_and_are_never_read_as_one(kind):
    save_mat_with_object("7.mat", "thing", kind, X=np.tri(3))
    save_mat_73("73.mat", X=np.tri(3))
    add_object_73("73.mat", "thing", kind)
    for name in ("7.mat::X", "7.mat::x", "7.mat", "73.mat::X"):
        assert_array_equal(read_array(name).values, np.tri(3))
    for name in ("7.mat", "73.mat"):
        with pytest.raises(BadInput, match=f"{name}: .*{kind}.*cellstr"):
            read_array(f"{name}::thing", as_labels=True)


@pytest.mark.parametrize("save", SAVERS)
def test_matlab_cells_and_sparse_matrices(save):
    matrix = np.array([[0, 2.5, 0], [1, 0, 0]])
    save("a.mat", text=cell_array("up", "déjà vu", "up"), numbers=cell_array(3, 1.5), H=scipy.sparse.csc_array(matrix))
    for allow_trials in (False, True):
        labels = read_array("a.mat::text", as_labels=True, allow_trials=allow_trials)
        assert (labels.values.tolist(), labels.lengths) == ([["up", "déjà vu", "up"]], None)
    assert_array_equal(read_array("a.mat::numbers").values, [[3, 1.5]])
    assert_array_equal(read_array("a.mat::H").values, matrix)


@pytest.mark.parametrize("save", SAVERS)
def test_trials_are_joined_along_time(rng, save):
    x = rng.normal(size=(9, 2))
    save("a.mat", x=cell_array(x[:4], x[4:]), rows=cell_array(x[:4, 0], x[4:, 0]), wide=cell_array(x[:4].T, x[4:].T))
    for source, expected in [
        ("a.mat::x", x),
        ("a.mat::rows", x[:, 0]),
        ([x[:4], pd.DataFrame(x[4:])], x),
        (pd.Series([x[:4], x[4:]]), x),
        ([x[:4, 0].tolist(), x[4:, 0].tolist()], x[:, 0]),
    ]:
        loaded = read_array(source, allow_trials=True)
        assert_array_equal(loaded.values, expected)
        assert loaded.lengths == (4, 5)
    assert read_array(x.tolist(), allow_trials=True).lengths is None
    with pytest.raises(BadInput, match=r"a.mat::wide: trial 2 has shape \(2, 5\).*transposed"):
        read_array("a.mat::wide", allow_trials=True)
    with pytest.raises(BadInput, match="one array is needed"):
        read_array("a.mat::x")


@pytest.mark.parametrize("save", SAVERS)
def test_matlab_structs(rng, save):
    x = rng.normal(size=(9, 2))
    runs = [{"x": part, "in": {"y": part[:, 0]}, "id": len(part)} for part in np.split(x, [2, 5, 7])]
    study = {"x": x, "deep": {"H": scipy.sparse.csc_array(x), "trials": cell_array(x[:4], x[4:])}, "who": "me"}
    row = struct_array(*runs)
    save("a.mat", study=study, runs=row, grid=row.reshape(2, 2).T, cells=cell_array(*runs), one=row[:, :1])
    for key, expected, lengths in [
        ("study/x", x, None),
        ("Study/deep/h", x, None),
        ("study/deep/trials", x, (4, 5)),
        *((f"{name}/x", x, (2, 3, 2, 2)) for name in ("runs", "grid", "cells")),
        ("runs/in/y", x[:, 0], (2, 3, 2, 2)),
        ("runs/id", [2, 3, 2, 2], None),
        ("one/x", x[:2], None),
    ]:
        loaded = read_array(f"a.mat::{key}", allow_trials=True)
        assert_array_equal(loaded.values, expected)
        assert loaded.lengths == lengths
    for key, message in [
        ("study", "file::name/field; it holds (x, deep, who|deep, who, x)"),
        ("study/deep", "file::name/field; it holds H, trials"),
        ("runs/in", "file::name/field; it holds y"),
        ("cells", "file::name/field; it holds .*id"),
        ("study/deep/G", "no key 'G'; it holds H, trials"),
        ("study/x/y", "remove /y"),
        ("study/deep/H/data", "remove /data"),
        ("runs/x", "one array is needed"),
    ]:
        with pytest.raises(BadInput, match=message):
            read_array(f"a.mat::{key}")


def test_matlabs_own_files():
    folder = Path(scipy.io.matlab.__file__).parent / "tests" / "data"
    for name in ("testhdf5_7.4_GLNX86.mat", "testdouble_7.4_GLNX86.mat", "testdouble_4.2c_SOL2.mat"):
        assert_allclose(read_array(folder / name).values, [np.arange(9) * np.pi / 4])
    for version in ("6.1_SOL2", "7.4_GLNX86"):
        assert_allclose(
            read_array(folder / f"teststruct_{version}.mat::teststruct/doublefield").values ** 2,
            [[2, np.e**2, np.pi**2]],
        )
        nested = read_array(folder / f"teststructnest_{version}.mat::teststructnest/two/three", as_labels=True)
        assert nested.values.tolist() == ["number 3"]
        with pytest.raises(BadInput, match="object"):
            read_array(folder / f"testobject_{version}.mat::testobject/expr")


def test_data_in_memory():
    values = np.array([[1.0, 0], [np.nan, 4]])
    for source in (
        values,
        [[1, 0], [None, 4]],
        pd.DataFrame(values),
        pd.DataFrame({"a": pd.array([1, None], dtype="Int64"), "b": [0, 4]}),
        scipy.sparse.csr_array(values),
        np.ma.masked_equal([[1, 0], [9, 4]], 9),
    ):
        assert_array_equal(read_array(source, allow_nan=True).values, values, strict=True)
        with pytest.raises(BadInput, match=r"targets: NaN at index \[1, 0\]"):
            read_array(source, "targets")
    for source in (["b", "a"], pd.Series(["b", "a"]), pd.Series(["b", "a"], dtype="category")):
        assert read_array(source, as_labels=True).values.tolist() == ["b", "a"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "empty"),
        ([[1, 2], [3]], "rows differ in length"),
        (["up", np.nan], "none at index 1"),
        (["up", 2], "all numbers, or all text"),
        ([1, np.inf], "infinity"),
        ({"a": 1}, "type dict"),
        (pd.Series(pd.date_range("2024-01-01", periods=2)), "dates"),
    ],
)
def test_bad_data_in_memory_are_named_by_their_parameter(source, message):
    with pytest.raises(BadInput, match=f"^targets: .*{message}"):
        read_array(source, "targets", as_labels=True, allow_nan=True)


def test_a_result_cannot_change_its_source():
    np.save("a.npy", values := np.arange(3.0))
    for source in (values, "a.npy"):
        read_array(source).values[:] = 7
        with pytest.raises(ValueError, match="read-only"):
            read_array(source, keep_type=True).values[:] = 7
        assert_array_equal(read_array(source).values, [0, 1, 2])
    assert values.flags.writeable


def test_frames_cost_only_their_own_size():
    frames = np.ones((200, 128, 128), np.uint16)
    np.save("a.npy", frames)
    np.savez("a.npz", frames=frames)
    save_mat_73("a.mat", frames=frames)
    with h5py.File("a.h5", "w") as file:
        file["frames"] = frames
    for source in ("a.npy", "a.npz", "a.mat", "a.h5", frames):
        tracemalloc.start()
        values = read_array(source, keep_type=True).values
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert_array_equal(values, frames, strict=True)
        assert peak < 1.25 * frames.nbytes


def test_a_table_is_read_once_until_it_changes_or_is_pushed_out(monkeypatch):
    reads, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: reads.append(path.name) or read_bytes(path))
    monkeypatch.setattr(files, "REMEMBERED_BYTES", 1000)
    Path("a.csv").write_text("x,y\n1.5,2\n")
    assert [read_array(f"a.csv::{name}").values.item() for name in "xyxy"] == [1.5, 2, 1.5, 2]
    assert reads == ["a.csv"]
    Path("a.csv").write_text("x,y\n2.5,2\n")
    os.utime("a.csv", (1, 1))
    assert read_array("a.csv::x").values.item() == 2.5
    np.save("big.npy", np.ones(125))
    read_array("big.npy")
    read_array("a.csv::x")
    assert reads == ["a.csv"] * 3


def test_data_in_memory_load_no_library_for_files():
    code = """
import sys, numpy
from benchmark_utils.data.images import load_image, read_array
read_array([numpy.ones(3), numpy.ones(4)], allow_trials=True), load_image(numpy.ones((2, 2)))
print(*{"pandas", "pyarrow", "h5py", "soundfile", "tifffile", "PIL", "scipy.io", "skimage.data"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[1]).split() == []
