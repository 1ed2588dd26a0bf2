"""A variable or a struct's field in a MATLAB file of any version: a full or sparse array, text, or cells of those."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np
import scipy.io
import scipy.sparse

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.files import Loaded, choose_key, listed
from benchmark_utils.data.formats.hdf5 import read_dataset
from benchmark_utils.errors import BadInput

_CONVERT = "Save it as an array, with double(), cellstr() or table2array()."


def read(path: Path, key: str) -> Loaded:
    key, *fields = key.strip("/").split("/")
    if not h5py.is_hdf5(path):
        return Loaded(_from_scipy(_load(path, key), fields))
    with h5py.File(path, "r") as file:
        key = choose_key(key, (name for name in file if not name.startswith("#")))
        return Loaded(_from_hdf5(file[key], fields))


def _load(path: Path, key: str) -> Any:
    if key and key in (found := scipy.io.loadmat(path, variable_names=[key])):
        return found[key]
    with path.open("rb") as stream:
        # `varmats_from_mat` fails on version 4, which has no objects.
        is_version_4 = scipy.io.matlab.matfile_version(stream)[0] == 0
        parts = [stream] if is_version_4 else [part for _, part in scipy.io.matlab.varmats_from_mat(stream)]
        names = [name for part in parts for name in _names_in(part)]
    try:
        key = choose_key(key, (name for name in names if name not in ("", "__function_workspace__")))
    except BadInput as error:
        note = f" It also holds a string, table, categorical or other object. {_CONVERT}"
        raise BadInput(error.message + note * ("" in names)) from None
    return scipy.io.loadmat(path, variable_names=[key])[key]


def _names_in(part: BinaryIO) -> list[str]:
    """SciPy cannot list a string, table or other object, which then has an empty name."""
    try:
        return [name for name, *_ in scipy.io.whosmat(part)]
    except TypeError:
        return [""]


def _from_scipy(stored: Any, fields: list[str]) -> Array:
    # SciPy gives a struct with no fields as a cell that holds None, and an object as records of a subclass.
    stored = np.empty(0, []) if stored is None else stored
    if type(stored) is np.ndarray and stored.dtype.names is not None:
        field = _choose_field(fields, stored.dtype.names)
        return _gather(_from_scipy(item, fields[1:]) for item in stored[field].ravel("F"))
    if stored.dtype.names:
        raise BadInput(f"the variable holds a string, table, categorical or other object. {_CONVERT}")
    if stored.dtype == object:
        return _from_cells(_from_scipy, stored, fields)
    _refuse_fields(fields)
    # The rows of a character matrix are padded to one length.
    return np.char.rstrip(stored) if stored.dtype.kind == "U" else stored


def _from_hdf5(stored: h5py.Dataset | h5py.Group, fields: list[str]) -> Array:
    """Version 7.3. It stores columns first, so every array is transposed."""
    kind = np.asarray(stored.attrs.get("MATLAB_class", "struct"), dtype=str).item()
    if "MATLAB_sparse" in stored.attrs:
        _refuse_fields(fields)
        return _sparse(stored)
    is_object = "MATLAB_object_decode" in stored.attrs or kind in ("categorical", "string", "table", "datetime")
    if is_object or (isinstance(stored, h5py.Group) and kind != "struct"):
        raise BadInput(f"the variable holds a MATLAB {kind}. {_CONVERT}")
    if isinstance(stored, h5py.Group):
        field = stored[_choose_field(fields, stored)]
        # In a struct array, a field has no class: it refers to a value for each element.
        if isinstance(field, h5py.Dataset) and field.dtype == h5py.ref_dtype and "MATLAB_class" not in field.attrs:
            return _gather(_from_hdf5(stored.file[item], fields[1:]) for item in field[()].flat)
        return _from_hdf5(field, fields[1:])
    if stored.attrs.get("MATLAB_empty"):
        return np.empty(0)
    if kind == "cell":
        return _from_cells(lambda item, fields: _from_hdf5(stored.file[item], fields), read_dataset(stored).T, fields)
    _refuse_fields(fields)
    values = read_dataset(stored).T
    if kind == "char":
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le").rstrip() for row in values])
    return values


def _sparse(stored: h5py.Group) -> scipy.sparse.csc_array:
    starts = stored["jc"][()]
    shape = int(stored.attrs["MATLAB_sparse"]), len(starts) - 1
    if "data" not in stored:
        return scipy.sparse.csc_array(shape)
    matrix = scipy.sparse.csc_array((read_dataset(stored["data"]), stored["ir"][()], starts), shape)
    matrix.check_format()
    return matrix


def _choose_field(fields: list[str], present: Iterable[str]) -> str:
    names = list(present)
    if not fields:
        raise BadInput(f"name a field of the struct, as file::name/field; it holds {listed(names) or 'nothing'}.")
    return choose_key(fields[0], names)


def _refuse_fields(fields: list[str]) -> None:
    if fields:
        raise BadInput(f"only a struct has fields; remove /{'/'.join(fields)}.")


def _from_cells(convert: Callable[[Any, list[str]], Array], cells: Array, fields: list[str]) -> Array:
    """Cells that hold structs are taken as a struct array."""
    if fields:
        return _gather(convert(cell, fields) for cell in cells.ravel("F"))
    return np.fromiter((convert(cell, []) for cell in cells.flat), dtype=object).reshape(cells.shape)


def _gather(values: Iterable[Array]) -> Array:
    """The field of a single struct, or a cell for each element of a struct array."""
    cells = np.fromiter(values, dtype=object)
    return cells[0] if len(cells) == 1 else cells
