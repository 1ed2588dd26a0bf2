"""NumPy's `.npy` and `.npz` files, and SciPy's sparse matrices in the latter."""

import zipfile
from pathlib import Path
from typing import IO

import numpy as np
import scipy.sparse

from benchmark_utils.data.files import Loaded, choose_key, make_room, refuse_key
from benchmark_utils.errors import BadInput


def read(path: Path, key: str) -> Loaded:
    if path.suffix.lower() == ".npy":
        refuse_key(key)
        with path.open("rb") as stream:
            return _read_stream(stream)
    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]
        if not key and _is_sparse(set(names)):
            return Loaded(scipy.sparse.load_npz(path))
        with archive.open(f"{choose_key(key, names)}.npy") as member:
            return _read_stream(member)


def _is_sparse(names: set[str]) -> bool:
    return names >= {"format", "shape", "data"} and not names.isdisjoint({"indptr", "offsets", "row", "coords"})


def _read_stream(stream: IO[bytes]) -> Loaded:
    version = np.lib.format.read_magic(stream)
    read_header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise BadInput("holds pickled objects, which are never loaded. Save a plain numeric array.")
    make_room(shape, dtype.itemsize)
    stream.seek(0)
    return Loaded(np.lib.format.read_array(stream, allow_pickle=False))
