"""Objects that users write in Python: given as they are, or named as `model.py::name`."""

import functools
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.bridge import PythonObject
from benchmark_utils.compiler.sources import digest, source_hash, with_imports
from benchmark_utils.data.files import listed, reading
from benchmark_utils.errors import BadInput

# The user's own modules that the last file imported.
_imported: list[str] = []


def python_file(source: Any) -> str:
    """The file in `model.py::name`, or nothing for any other source."""
    file = os.fspath(source).partition("::")[0] if isinstance(source, str | os.PathLike) else ""
    return file if file.lower().endswith(".py") else ""


def resolve(source: Any) -> Any:
    """The object that `model.py::name` names. Any other source is returned as it is."""
    if not (file := python_file(source)):
        return source
    with reading(file) as path:
        code = path.read_bytes()
    names, name = vars(_run(path.resolve(), code)), os.fspath(source).partition("::")[2].strip()
    if name not in names:
        own = [key for key, value in names.items() if key[0] != "_" and not isinstance(value, ModuleType)]
        cause = f"defines no {name!r}" if name else "needs a name, as file.py::name"
        raise BadInput(f"{file} {cause}; it has {listed(own) or 'nothing'}.")
    return names[name]


@functools.cache
def _run(path: Path, code: bytes) -> ModuleType:
    """Once for all the names in a file, so that they agree. The modules beside it are run afresh too."""
    for name in _imported:
        sys.modules.pop(name, None)
    before = set(sys.modules)
    module = run_file(path, f"user_files.{digest([str(path)])}")
    _imported[:] = [name for name in sys.modules.keys() - before if _is_beside(name, path)]
    return module


def _is_beside(name: str, path: Path) -> bool:
    top, file = name.partition(".")[0], getattr(sys.modules[name], "__file__", None) or ""
    return top not in ("benchmark_utils", "deconv_phase") and file.startswith(str(path.parent / top))


def forget_files() -> None:
    """Between two calls from Python, the data that a file reads may have changed."""
    _run.cache_clear()


def run_file(path: Path, name: str) -> ModuleType:
    """As the module `name`, which may import the files beside it. Unlike `import`, this writes no bytecode."""
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    sys.path[:] = dict.fromkeys([str(path.parent), *sys.path])
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


class UserObject(PythonObject):
    """All copies of a problem share it, since it may be large or impossible to copy."""

    def __init__(self, source: Any, *arguments: Any) -> None:
        self.given = resolve(source)
        self._source = Path(source).expanduser().absolute() if python_file(source) else source
        self._arguments = arguments

    def __deepcopy__(self, _: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._source, *self._arguments)

    def response(self, generator: np.random.Generator) -> Array:
        """What it makes of a random vector."""
        raise NotImplementedError

    def fingerprint(self) -> tuple[str, Array]:
        """Changes with its code, and with any data that the code reads."""
        files = with_imports([Path(file)]) if (file := python_file(self._source)) else []
        return source_hash(*files), self.response(np.random.default_rng(0)).astype(np.float32)
