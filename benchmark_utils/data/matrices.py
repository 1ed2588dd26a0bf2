"""The design that a user's matrix or operator stands for."""

import math
from typing import Any

import numpy as np
import scipy.sparse

from benchmark_utils.data.arrays import describe, read_array
from benchmark_utils.data.checks import check_operator, noting
from benchmark_utils.data.sizes import require_room_for_image
from benchmark_utils.data.user_code import resolve
from benchmark_utils.errors import BadInput
from benchmark_utils.operators.base import Design
from benchmark_utils.operators.external import External, UserOperator
from benchmark_utils.operators.matrix import Matrix
from benchmark_utils.operators.matrix.complex_field import ComplexField


def read_design(source: Any, height: int | None, width: int | None, is_complex: bool) -> Design:
    name, given = describe(source, "matrix"), resolve(source)
    if isinstance(given, type) or not (hasattr(given, "shape") or hasattr(given, "__len__")):
        raise BadInput(f"{name} must be a matrix, an operator with shape, matvec and rmatvec, or a Design.")
    if isinstance(given, Design):
        if np.ndim(given.shape) != 1 or np.shape(given.output_shape) != (2,):
            raise BadInput(f"{name}: shape must be a tuple, and output_shape a pair such as (1, measurements).")
        check_operator(design := given, name, "forward", "adjoint")
    elif hasattr(given, "matvec"):
        rows, columns = given.shape
        require_room_for_image(columns, rows, 0, name)
        # PyLops' operators know the shape of what they take.
        shape = _shape(columns, height, width, name, getattr(given, "dims", None))
        with noting(f"{name}: matvec takes {columns} numbers and must return {rows}, and rmatvec the reverse."):
            check_operator(design := External(UserOperator(source, is_complex), shape), name, "matvec", "rmatvec")
    else:
        design = _stored(read_array(source, name, allow_complex=True, allow_sparse=True).values, height, width, name)
    return ComplexField(design) if is_complex and not design.is_complex else design


def _stored(matrix: Any, height: int | None, width: int | None, name: str) -> Design:
    if matrix.ndim != 2:
        raise BadInput(f"{name} has shape {matrix.shape}; a matrix is (measurements, unknowns).")
    (rows, columns), entries = matrix.shape, matrix.data if scipy.sparse.issparse(matrix) else matrix
    if not entries.any():
        raise BadInput(f"{name} is all zeros.")
    require_room_for_image(columns, rows, entries.nbytes // 8, name)
    parts = [matrix.real, matrix.imag] if np.iscomplexobj(matrix) else [matrix]
    if entries is matrix:
        planes: Any = np.stack(parts) if parts[1:] else matrix[None]
    else:
        planes = [part.astype(float) for part in parts]
    return Matrix(planes, _shape(columns, height, width, name))


def _shape(columns: int, height: int | None, width: int | None, name: str, default: Any = None) -> tuple[int, ...]:
    if height and not width:
        raise BadInput("measurements: height goes with width. For a picture, width alone is enough.")
    sides = [side for side in (height, width) if side]
    if not sides:
        return tuple(map(int, default or [columns]))
    first, left_over = divmod(int(columns), math.prod(sides))
    if left_over:
        keys, given = ("height × width", f"{height} × {width}") if height else ("width", width)
        raise BadInput(f"measurements: {keys} must divide the {columns} columns of {name}; got {given}.")
    return tuple(sides) if height and first == 1 else (first, *sides)
