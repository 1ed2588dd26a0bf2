"""Pickling a problem whose loss, penalty or operator is defined in a dataset's own file."""

import inspect
import io
import operator
import pickle
import sys
from pathlib import Path
from typing import Any

from benchmark_utils.data.user_code import run_file


class _Pickler(pickle.Pickler):
    def reducer_override(self, item: Any) -> Any:
        # A dataset's file is loaded by its path, as a module of a package that does not exist.
        if isinstance(item, type) and item.__module__.partition(".")[0] not in sys.modules:
            return _class_in_file, (inspect.getfile(item), item.__module__, item.__qualname__)
        return NotImplemented


def _class_in_file(path: str, module: str, name: str) -> type:
    if module not in sys.modules:
        run_file(Path(path), module)
    return operator.attrgetter(name)(sys.modules[module])


def parcel(item: Any) -> memoryview:
    """What `pickle.loads` turns back into `item`, in any process that sees the same files."""
    stream = io.BytesIO()
    _Pickler(stream, protocol=5).dump(item)
    return stream.getbuffer()
