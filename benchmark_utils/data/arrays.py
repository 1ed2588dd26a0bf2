"""Reading the array that a user names: `a.npy`, `a.wav`, `a.npz::key`, `a.mat::key` or `a.csv::columns`."""

import contextlib
import math
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

import h5py
import numpy as np
import scipy.io
import scipy.io.wavfile
import scipy.sparse

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.sizes import require_memory
from benchmark_utils.data.tables import read_table
from benchmark_utils.errors import BadInput


class Loaded(NamedTuple):
    values: Array
    # Samples a second, if the file says.
    rate: int | None = None


@contextlib.contextmanager
def reading(name: str) -> Iterator[Path]:
    """Give the path of a file that exists, and turn any failure to read it into one line."""
    path = Path(name).expanduser()
    if not path.is_file():
        raise BadInput(f"{name}: no such file (looked for {path.absolute()}).")
    try:
        yield path
    except BadInput as error:
        raise BadInput(f"{name}: {error.message}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{name}: not UTF-8 text. Save it as UTF-8.") from None
    # Each library has its own exceptions for a damaged file.
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise BadInput(f"{name}: cannot be read; it is truncated, damaged or of another format ({cause}).") from None


def read_array(name: str, *, allow_complex: bool = False, as_labels: bool = False) -> Loaded:
    """Return finite float64 or complex128 values. Labels keep their type, and may be text."""
    file, _, key = name.partition("::")
    with reading(file) as path:
        suffix = path.suffix.lower()
        if suffix in (".csv", ".tsv", ".txt"):
            loaded = Loaded(read_table(path, key.strip(), allow_text=as_labels))
        elif suffix in _READERS:
            loaded = _READERS[suffix](path, key.strip())
        else:
            raise BadInput("unknown format. Use .npy, .npz, .mat, .wav, .csv, .tsv or .txt.")
    try:
        return loaded._replace(values=checked(loaded.values, allow_complex, as_labels))
    except BadInput as error:
        raise BadInput(f"{name}: {error.message}") from None


def checked(values: Array, allow_complex: bool = False, as_labels: bool = False) -> Array:
    kind = values.dtype.kind
    if values.size == 0:
        raise BadInput("the array is empty.")
    if as_labels and kind in "biuUS":
        return values
    if kind not in "biufc":
        raise BadInput(f"holds text, cells or records ({values.dtype}), not numbers. Text is read only as labels.")
    if kind == "c" and not allow_complex:
        raise BadInput("holds complex values where real ones are needed.")
    values = np.array(values, dtype=np.complex128 if kind == "c" else np.float64, order="C", ndmin=1)
    if not np.isfinite(values).all():
        where = np.unravel_index(np.argmin(np.isfinite(values)), values.shape)
        raise BadInput(f"{'NaN' if np.isnan(values[where]) else 'infinity'} at index {list(map(int, where))} (from 0).")
    return values


def _choose(key: str, present: Iterable[str]) -> str:
    names = [name for name in present if not name.startswith(("__", "#"))]
    matches = [key] if key in names else [name for name in names if not key or name.lower() == key.lower()]
    if len(matches) != 1:
        cause = f"no key {key!r}" if key else "name one array, as file::key"
        raise BadInput(f"{cause}; it holds {', '.join(names) or 'nothing'}.")
    return matches[0]


def _make_room(shape: tuple[int, ...]) -> None:
    require_memory(24 * math.prod(shape), f"an array of shape {shape}")


def _no_key(key: str) -> None:
    if key:
        raise BadInput(f"holds one array and no keys; remove ::{key}.")


def _read_npy_stream(stream: IO[bytes]) -> Loaded:
    version = np.lib.format.read_magic(stream)
    read_header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise BadInput("holds pickled objects, which are never loaded. Save a plain numeric array.")
    _make_room(shape)
    stream.seek(0)
    return Loaded(np.lib.format.read_array(stream, allow_pickle=False))


def _read_npy(path: Path, key: str) -> Loaded:
    _no_key(key)
    with path.open("rb") as stream:
        return _read_npy_stream(stream)


def _read_npz(path: Path, key: str) -> Loaded:
    with zipfile.ZipFile(path) as archive:
        key = _choose(key, (name.removesuffix(".npy") for name in archive.namelist()))
        with archive.open(f"{key}.npy") as stream:
            return _read_npy_stream(stream)


def _read_mat(path: Path, key: str) -> Loaded:
    if h5py.is_hdf5(path):
        return _read_mat_73(path, key)
    shapes = {name: shape for name, shape, _ in scipy.io.whosmat(path)}
    key = _choose(key, shapes)
    _make_room(shapes[key])
    values = scipy.io.loadmat(path, variable_names=[key])[key]
    return Loaded(values.toarray() if scipy.sparse.issparse(values) else values)


def _read_mat_73(path: Path, key: str) -> Loaded:
    with h5py.File(path, "r") as file:
        stored = file[_choose(key, file)]
        if not isinstance(stored, h5py.Dataset) or stored.attrs.get("MATLAB_class") in (b"char", b"cell", b"string"):
            raise BadInput(f"{stored.name[1:]} is not a full numeric array.")
        _make_room(stored.shape)
        values: Array = np.empty(0) if stored.attrs.get("MATLAB_empty") else stored[()]
    # MATLAB stores columns first, and complex numbers as records.
    return Loaded((values["real"] + 1j * values["imag"] if values.dtype.names else values).T)


def _read_wav(path: Path, key: str) -> Loaded:
    _no_key(key)
    require_memory(12 * path.stat().st_size, "the recording")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", "Reached EOF prematurely")
        rate, values = scipy.io.wavfile.read(path)
    return Loaded(values, rate)


_READERS: dict[str, Callable[[Path, str], Loaded]] = {
    ".npy": _read_npy,
    ".npz": _read_npz,
    ".mat": _read_mat,
    ".wav": _read_wav,
}
