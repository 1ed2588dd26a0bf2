"""HDF5 files as beamlines and detectors write them: links, virtual datasets and compressed series."""

import importlib
import struct
import tracemalloc
from pathlib import Path

import h5py
import imagecodecs
import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal

from benchmark_utils.data.arrays import read_array
from benchmark_utils.errors import BadInput

FRAMES = np.arange(1, 6 * 4 * 8 + 1, dtype="u4").reshape(6, 4, 8)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, items):
    Path(name).parent.mkdir(exist_ok=True)
    with h5py.File(name, "a") as file:
        for key, item in items.items():
            if isinstance(item, h5py.VirtualLayout):
                file.create_virtual_dataset(key, item)
            else:
                file[key] = item


def virtual(*sources):
    """All the frames, shared equally between pairs of a file and a path."""
    layout, count = h5py.VirtualLayout(FRAMES.shape, FRAMES.dtype), len(FRAMES) // len(sources)
    for number, (file, path) in enumerate(sources):
        layout[number * count : (number + 1) * count] = h5py.VirtualSource(file, path, (count, 4, 8))[:count]
    return layout


def assert_reads(name, expected=FRAMES):
    assert_array_equal(read_array(name, keep_type=True).values, expected, strict=True)


def assert_refused(name, message):
    with pytest.raises(BadInput, match=message):
        read_array(name)


@pytest.mark.parametrize("name", ["a.h5", "a.cxi", "a.nxs"])
def test_hdf5_paths(rng, name):
    probe = rng.normal(size=(3, 4)) + 1j
    with h5py.File(name, "w") as file:
        file.update({"entry/probe": probe[None, None], "entry/data/counts": np.arange(4, dtype=">u2")})
        file.update(link=h5py.SoftLink("/entry/data/counts"), away=h5py.ExternalLink("gone.h5", "/data"))
        layout = h5py.VirtualLayout((4,), "f8")
        layout[:] = h5py.VirtualSource("gone.h5", "data", (4,))
        file.create_virtual_dataset("virtual", layout)
    assert_array_equal(read_array(f"{name}::/entry/probe", allow_complex=True).values, probe, strict=True)
    for key in ("entry/data/counts", "link", "entry/data", "Entry/Data/Counts"):
        assert_array_equal(read_array(f"{name}::{key}", keep_type=True).values, np.arange(4, dtype="u2"), strict=True)
    for key, message in [
        ("entry/frames", "no key 'entry/frames'; it holds away, entry/data/counts, entry/probe"),
        ("", "name one array"),
        ("away", "gone.h5, which is missing"),
        ("virtual", "gone.h5, which is missing"),
    ]:
        with pytest.raises(BadInput, match=message):
            read_array(f"{name}::{key}")


def test_links_in_place_of_groups():
    save("scan/part.h5", {"inner/frames": FRAMES, "inner/back": h5py.ExternalLink("a.h5", "/")})
    save("scan/a.h5", {"entry": h5py.ExternalLink("part.h5", "/inner"), "alias": h5py.SoftLink("/entry")})
    for key in ("", "entry", "entry/frames", "alias", "/Alias/Frames"):
        assert_reads(f"scan/a.h5::{key}")
    assert_refused("scan/a.h5::entry/frames/more", "no key 'entry/frames/more'; it holds alias/frames")
    Path("scan/part.h5").unlink()
    for key in ("entry", "entry/frames", "alias/frames"):
        assert_refused(f"scan/a.h5::{key}", "entry needs part.h5, which is missing. Put it at .*scan.part.h5")


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"other": FRAMES[3:]}, "2.h5: entry/data is needed, but missing"),
        ({"entry/data": h5py.ExternalLink("gone.h5", "data")}, "2.h5: data needs gone.h5, which is missing"),
        ({"entry": h5py.ExternalLink("gone.h5", "entry")}, "2.h5: entry needs gone.h5, which is missing"),
        ({"entry/data": h5py.ExternalLink("1.h5", "absent")}, "1.h5: absent is needed, but missing"),
        ({"entry/data": h5py.SoftLink("/absent")}, "2.h5: /absent is needed, but missing"),
        ({"entry/data": FRAMES[3:5]}, r"2.h5: entry/data has shape \(2, 4, 8\), less than"),
    ],
)
def test_a_virtual_dataset_with_a_flawed_part_is_named(second, message, is_nested):
    save("1.h5", {"data": FRAMES[:3]})
    save("2.h5", second)
    save("a.h5", {"inner": virtual(("1.h5", "data"), ("2.h5", "entry/data")), "outer": virtual((".", "inner"))})
    assert_refused("a.h5::outer" if is_nested else "a.h5::inner", message)


def test_a_part_that_changes_is_read_again():
    save("a.h5", {"virtual": virtual(("1.h5", "data")), "link": h5py.ExternalLink("1.h5", "data")})
    for frames in (FRAMES, 2 * FRAMES):
        Path("1.h5").unlink(missing_ok=True)
        save("1.h5", {"data": frames})
        assert_reads("a.h5::virtual", frames)
    Path("1.h5").write_bytes(Path("1.h5").read_bytes()[:-100])
    for key in ("virtual", "link"):
        assert_refused(f"a.h5::{key}", "1.h5: .*truncated")


def test_a_virtual_dataset_moves_with_its_parts(monkeypatch):
    save("old/1.h5", {"data": FRAMES[:3]})
    save("old/2%.h5", {"data": FRAMES[3:]})
    save("old/a.h5", {"data": virtual((str(Path("old/1.h5").absolute()), "data"), ("2%%.h5", "data"))})
    save("old/b.h5", {"data": virtual((str(Path("old/a.h5").absolute()), "data"))})
    Path("old").rename("new")
    assert_reads("new/a.h5")
    assert_reads("new/b.h5")
    Path("new/a.h5").rename("a.h5")
    assert_refused("a.h5", "1.h5, which is missing")
    monkeypatch.setenv("HDF5_VDS_PREFIX", "new")
    assert_reads("a.h5")


def test_virtual_datasets_that_grow_with_their_parts():
    endless = h5py.h5s.UNLIMITED
    settings, space = h5py.h5p.create(h5py.h5p.DATASET_CREATE), h5py.h5s.create_simple((0, 4, 8), (endless, 4, 8))
    for turn, name in enumerate(("even", "odd")):
        space.select_hyperslab((turn, 0, 0), (endless, 1, 1), (2, 1, 1), (1, 4, 8))
        settings.set_virtual(space, f"{name}%b.h5".encode(), b"data", h5py.h5s.create_simple((1, 4, 8)))
        for block, frame in enumerate(FRAMES[turn::2]):
            save(f"{name}{block}.h5", {"data": frame[None]})
    with h5py.File("a.h5", "w") as file:
        h5py.h5d.create(file.id, b"data", h5py.h5t.NATIVE_UINT32, space, dcpl=settings)
    assert_reads("a.h5")
    Path("even1.h5").unlink()
    assert_refused("a.h5", "even1.h5, which is missing")


def bitshuffled(frame):
    block = imagecodecs.lz4_encode(imagecodecs.bitshuffle_encode(frame).tobytes())
    return struct.pack(">QII", frame.nbytes, frame.nbytes, len(block)) + block


def save_eiger(code=32008, options=(0, 2), encode=bitshuffled):
    """A master file and its parts. Like the detector, it compresses each frame itself and stores the bytes."""
    # The reader must be what registers the filters.
    importlib.import_module("benchmark_utils.data.formats.hdf5")
    save("master.h5", {"entry/instrument/detector/pixel_mask": np.zeros((4, 8)), "entry/data/omega": np.arange(6)})
    for number, frames in enumerate(np.split(FRAMES, [2, 5]), 1):
        filters = {"compression": code, "compression_opts": options, "allow_unknown_filter": True}
        with h5py.File(f"{number}.h5", "w") as file:
            stored = file.create_dataset("entry/data/data", frames.shape, frames.dtype, chunks=(1, 4, 8), **filters)
            for index, frame in enumerate(frames):
                stored.id.write_direct_chunk((index, 0, 0), encode(frame))
        save("master.h5", {f"entry/data/data_{number:06}": h5py.ExternalLink(f"{number}.h5", "/entry/data/data")})


@pytest.mark.parametrize("compression", [(), (32004, (0,), imagecodecs.lz4h5_encode)])
def test_an_eigers_series_is_joined(compression):
    save_eiger(*compression)
    assert_reads("master.h5::entry/data")
    assert_reads("master.h5::entry/data/data_000002", FRAMES[2:5])
    assert_reads("1.h5", FRAMES[:2])
    assert_refused("master.h5", "it holds entry/data, entry/instrument/detector/pixel_mask")


def test_a_flawed_series_is_named():
    save_eiger()
    save("master.h5", {"entry/data/data_000005": FRAMES[:, :2]})
    assert_refused("master.h5::entry/data", "data_000004 is needed, but missing")
    save("master.h5", {"entry/data/data_000004": FRAMES})
    assert_refused("master.h5::entry/data", r"data_000005 has frames of shape \(2, 8\), after \(4, 8\)")
    for number in (3, 1):
        Path(f"{number}.h5").unlink()
        assert_refused("master.h5::entry/data", f"data_00000{number} needs {number}.h5, which is missing")


def test_an_unknown_filter_is_named_behind_a_virtual_dataset_too():
    save_eiger(code=40_000)
    save("a.h5", {"data": virtual(*[("1.h5", "entry/data/data")] * 3)})
    for name in ("1.h5", "master.h5::entry/data", "a.h5"):
        assert_refused(name, "needs HDF5's filter 40000")


def test_only_stacks_that_nothing_joins_are_a_series():
    save("a.h5", {"data_000001": FRAMES[0], "data_000002": FRAMES[1]})
    assert_refused("a.h5", "name one array.*data_000001, data_000002")
    save("b.h5", {"data_000001": FRAMES[3:], "data_000002": FRAMES[:3]})
    save("b.h5", {"data": virtual((".", "data_000002"), (".", "data_000001"))})
    assert_reads("b.h5")


def test_more_parts_than_may_be_open_at_once():
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    count = psutil.Process().num_fds() + 20
    layout = h5py.VirtualLayout((count, 4, 8), "u4")
    for number in range(count):
        save(f"{number}.h5", {"data": FRAMES[:1]})
        save("a.h5", {f"series/data_{number:06}": h5py.ExternalLink(f"{number}.h5", "data")})
        layout[number : number + 1] = h5py.VirtualSource(f"{number}.h5", "data", (1, 4, 8))
    save("a.h5", {"virtual": layout, f"series/data_{count:06}": FRAMES[:0]})
    resource.setrlimit(resource.RLIMIT_NOFILE, (count, limits[1]))
    try:
        assert_reads("a.h5::series", FRAMES[[0] * count])
        assert_refused("a.h5::virtual", f"needs {count} files open at once.*ulimit -n")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert_reads("a.h5::virtual", FRAMES[[0] * count])


def test_a_series_costs_only_its_own_size():
    part = np.ones((100, 128, 128), np.uint16)
    save("a.h5", {"data_000001": part, "data_000002": part})
    read_array("a.h5::data_000001")
    tracemalloc.start()
    values = read_array("a.h5", keep_type=True).values
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert values.nbytes == 2 * part.nbytes
    assert peak < 1.25 * values.nbytes
