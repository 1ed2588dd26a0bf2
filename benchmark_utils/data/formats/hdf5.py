"""HDF5 files, CXI, NeXus and detectors' master files among them."""

import re
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.files import Loaded, choose_key, make_room
from benchmark_utils.data.formats.hdf5_parts import follow, require_parts
from benchmark_utils.errors import BadInput


def read(path: Path, key: str) -> Loaded:
    with h5py.File(path, "r") as file:
        key = _spelled(file, key)
        key = choose_key("", _arrays(file, key, set()))
        stored = follow(file, key)
        values = _read_series(stored) if isinstance(stored, h5py.Group) else read_dataset(stored, key)
    while values.ndim > 1 and len(values) == 1:
        values = values[0]
    return Loaded(values)


def _spelled(file: h5py.File, key: str) -> str:
    """The key in the file's own letter case."""
    path, item = "", file
    for step in (step for step in key.split("/") if step not in ("", ".")):
        try:
            name = choose_key(step, item if isinstance(item, h5py.Group) else ())
        except BadInput:
            return choose_key(key.strip("/"), _arrays(file, "", set()))
        path, item = f"{path}/{name}".lstrip("/"), follow(item, name)
    return path


def _arrays(file: h5py.File, path: str, seen: set[h5py.HLObject]) -> Iterator[str]:
    """One path to each array at or under `path`. A broken link counts, since it may be the array that is meant."""
    if (item := file.get(path or "/")) is not None:
        if item in seen or isinstance(item, h5py.Datatype):
            return
        seen.add(item)
    if not isinstance(item, h5py.Group):
        yield path
    elif not _series(item):
        for name in item:
            yield from _arrays(file, f"{path}/{name}".lstrip("/"), seen)
    else:
        # Some beamlines join the series themselves, as a virtual dataset.
        yield f"{path}/data".lstrip("/") if "data" in item else path


def _series(group: h5py.Group) -> list[str]:
    """The stacks of frames that an Eiger splits a scan into, from the first number to the last."""
    numbers = [int(name[5:]) for name in group if re.fullmatch(r"data_\d{6}", name)]
    names = [f"data_{number:06}" for number in range(min(numbers), max(numbers) + 1)] if numbers else []
    return names if names and ((first := group.get(names[0])) is None or getattr(first, "ndim", 0) > 2) else []


def _read_series(group: h5py.Group) -> Array:
    """One file is open at a time, since there may be thousands."""
    layouts = {}
    for name in _series(group):
        part = follow(group, name)
        require_parts(part, name)
        layouts[name] = part.shape, part.dtype
    shapes, types = zip(*layouts.values(), strict=True)
    for name, shape in zip(layouts, shapes, strict=True):
        if shape[1:] != shapes[0][1:]:
            raise BadInput(f"{name} has frames of shape {shape[1:]}, after {shapes[0][1:]}. Name one of the parts.")
    ends, dtype = np.cumsum([shape[0] for shape in shapes]).tolist(), np.result_type(*set(types))
    make_room(shape := (ends[-1], *shapes[0][1:]), dtype.itemsize)
    values = np.empty(shape, dtype)
    for name, frames in zip(layouts, np.split(values, ends[:-1]), strict=True):
        group[name].read_direct(frames)
    return values


def read_dataset(stored: h5py.Dataset, name: str = "the variable") -> Array:
    if stored.shape is None:
        return np.empty(0)
    require_parts(stored, name)
    make_room(stored.shape, stored.dtype.itemsize)
    if h5py.check_string_dtype(stored.dtype):
        return np.array(stored.asstr()[()], dtype=str)
    values = np.asarray(stored.astype(stored.dtype.newbyteorder("="))[()] if stored.dtype.kind in "iuf" else stored[()])
    # Complex numbers as MATLAB writes them. h5py knows its own, with the fields r and i.
    return values["real"] + 1j * values["imag"] if values.dtype.names == ("real", "imag") else values
