"""Writers for what MATLAB saves and SciPy cannot."""

import struct
from pathlib import Path

import h5py
import numpy as np
import scipy.io
import scipy.sparse


def cell_array(*items):
    return np.fromiter(items, dtype=object).reshape(1, -1)


def struct_array(*elements):
    return np.array([[tuple(element.values()) for element in elements]], [(name, object) for name in elements[0]])


def save_mat_73(name, **arrays):
    with h5py.File(name, "w", userblock_size=512) as file:
        for key, values in arrays.items():
            _store(file, key, values)


def _store_struct(file, key, values):
    (stored := file.create_group(key)).attrs["MATLAB_class"] = np.bytes_("struct")
    for name in values if isinstance(values, dict) else values.dtype.names:
        field = _store(file, f"{key}/{name}", values[name])
        if not isinstance(values, dict):
            del field.attrs["MATLAB_class"]
    return stored


def _store(file, key, values):
    if isinstance(values, dict) or (isinstance(values, np.ndarray) and values.dtype.names):
        return _store_struct(file, key, values)
    if scipy.sparse.issparse(values):
        stored, matrix = file.create_group(key), values.tocsc()
        stored.update(data=matrix.data, ir=matrix.indices.astype("u8"), jc=matrix.indptr.astype("u8"))
        stored.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(matrix.shape[0]))
        return stored
    kind = "char" if isinstance(values, str) else "double"
    values = np.atleast_2d(np.frombuffer(values.encode("utf-16-le"), "<u2") if kind == "char" else values).T
    if values.dtype == object:
        references = [
            _store(file, f"#refs#/{key.replace('/', '.')}{index}", item).ref for index, item in enumerate(values.flat)
        ]
        kind, values = "cell", np.array(references, h5py.ref_dtype).reshape(values.shape)
    elif np.iscomplexobj(values):
        values = np.rec.fromarrays([values.real, values.imag], names="real,imag")
    file[key] = values
    file[key].attrs["MATLAB_class"] = np.bytes_(kind)
    return file[key]


# An object is saved as a handle into a private part of the file.
HANDLE = np.array([[0xDD000000], [2], [1], [1], [1], [1]], np.uint32)


def add_object_73(name, key, kind):
    with h5py.File(name, "r+") as file:
        file[key] = HANDLE.T
        file[key].attrs.update(MATLAB_class=np.bytes_(kind), MATLAB_object_decode=np.int32(3))


def save_mat_with_object(name, key, kind, **arrays):
    """A version 7 file that starts with an object, such as a string or a table."""

    def element(code, data):
        return struct.pack("<II", code, len(data)) + data + bytes(-len(data) % 8)

    def matrix(class_code, *parts):
        return element(14, element(6, struct.pack("<II", class_code, 0)) + b"".join(parts))

    def unnamed(class_code, code, values):
        shape = element(5, struct.pack("<ii", *values.shape))
        return matrix(class_code, shape, element(1, b""), element(code, values.tobytes()))

    opaque = matrix(17, *(element(1, text.encode()) for text in (key, "MCOS", kind)), unnamed(13, 6, HANDLE))
    scipy.io.savemat(name, arrays)
    plain = Path(name).read_bytes()
    Path(name).write_bytes(plain[:128] + opaque + plain[128:] + unnamed(9, 2, np.zeros((1, 8), np.uint8)))
