"""Which code a function or a file depends on, and a hash of it that comments, docstrings and layout do not change."""

import ast
import functools
import hashlib
import importlib.util
import inspect
import site
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

SHARED = Path(__file__).resolve().parents[1]
_LIBRARIES = {Path(folder).resolve() for folder in (sysconfig.get_path("stdlib"), *site.getsitepackages())}
_LIBRARIES.add(Path(site.getusersitepackages()).resolve())
# Every version of each file that this process has read. It may still be running any of them.
_VERSIONS: dict[Path, dict[str, None]] = {}
# Python 3.11 fails if two threads parse at once, as when dask unpacks a run while another is going.
_PARSING = threading.Lock()


class Statement(NamedTuple):
    """One statement at the top level of a file."""

    code: str
    binds: set[str]
    uses: set[str]
    imports: list[Path]
    # The name and first line of every function in it.
    functions: list[tuple[str, int]]


@functools.cache
def is_library(file: Path) -> bool:
    return not _LIBRARIES.isdisjoint(file.parents)


def digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:20]


def file_hash(file: Path) -> str:
    """The hash of this one file, as it is on disk."""
    return _read(file)[0]


def source_hash(*files: Path) -> str:
    """The hash of these files alone."""
    for file in files:
        _read(file)
    return digest(sorted(version for file in set(files) for version in _VERSIONS[file]))


def with_imports(files: Iterable[Path]) -> list[Path]:
    """These files and all that they import, however indirectly, but for installed libraries."""
    found = list(dict.fromkeys(files))
    seen = {*found, Path(__file__).resolve()}
    for file in found:
        for statement in _read(file)[1]:
            found += [imported for imported in statement.imports if imported not in seen]
            seen.update(statement.imports)
    return found


def imported_by(cls: type) -> list[Path]:
    """The file that defines a class, and all that it imports."""
    module = sys.modules[cls.__module__]
    return with_imports([_resolved(inspect.getfile(module)), *_files_behind(vars(module))])


def _files_behind(namespace: dict[str, Any]) -> list[Path]:
    """The users' files that a module's names come from. This also finds what was loaded by its path."""
    files = []
    for value in namespace.values():
        function = getattr(value, "__wrapped__", value) if callable(value) else None
        if isinstance(value, ModuleType):
            files.append(vars(value).get("__file__"))
        elif isinstance(function, FunctionType):
            files.append(function.__code__.co_filename)
    return [file for name in files if name and name != namespace.get("__file__") and (file := _users_file(name))]


@functools.cache
def _users_file(name: str) -> Path | None:
    file = Path(name).resolve()
    return (
        file if file.suffix == ".py" and file.is_file() and not (is_library(file) or SHARED in file.parents) else None
    )


def function_hash(function: Any) -> str:
    """The hash of all that can affect a function's compiled code."""
    code: CodeType = function.__code__
    file = Path(code.co_filename).resolve()
    statements, name = _read(file)[1], function.__qualname__.partition(".")[0]
    # What only a solver's or a dataset's class uses, the adapter above all, is not compiled.
    aside = _reached(statements, {"Solver", "Dataset"}) if any(name in s.binds for s in statements) else []
    kept = _reached(statements, {name}, [s for s in statements if s not in aside])
    imports = [imported for statement in kept for imported in statement.imports] + _files_behind(function.__globals__)
    # A function outside the shared code is handed a model without having to import it.
    imports += [] if SHARED in file.parents else [SHARED / "model.py"]
    namesakes = [line for s in statements for other, line in s.functions if other == code.co_name]
    place = sum(line < code.co_firstlineno for line in namesakes)
    own = [function.__module__ or "", str(place), *(statement.code for statement in kept)]
    return digest([*own, source_hash(*with_imports(imports))])


def _reached(statements: list[Statement], names: set[str], start: Iterable[Statement] = ()) -> list[Statement]:
    """The statements of `start`, those that define `names`, and all that these need."""
    start = list(start)
    names = names.union(*(statement.uses for statement in start))
    while True:
        found = [statement for statement in statements if statement.binds & names or statement in start]
        if names == (names := names.union(*(statement.uses for statement in found))):
            return found


def _read(file: Path) -> tuple[str, list[Statement]]:
    status = file.stat()
    return _parse(file, status.st_mtime_ns, status.st_size)


@functools.cache
def _parse(file: Path, *_: int) -> tuple[str, list[Statement]]:
    try:
        with _PARSING:
            nodes = ast.parse(file.read_bytes()).body
    except SyntaxError:
        # Whoever imports the file reports the mistake.
        nodes = []
    statements = [_summarise(node, file) for node in nodes if not _is_inert(node)]
    version = digest(statement.code for statement in statements)
    _VERSIONS.setdefault(file, {})[version] = None
    return version, statements


def _is_inert(node: Any) -> bool:
    """Whether this is a docstring, a `pass` that one may take the place of, or a block for type checkers."""
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.If(ast.Name("TYPE_CHECKING"), _, []):
            return True
    return False


def _summarise(top: ast.stmt, file: Path) -> Statement:
    words, functions = [], []
    binds: set[str] = set()
    uses: set[str] = set()
    imports: list[Path] = []
    pending: list[Any] = [top]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            items = [item for item in node if not _is_inert(item)]
            words.append(f"[{len(items)}")
            pending += items
            continue
        if not isinstance(node, ast.AST):
            words.append(repr(node))
            continue
        words.append(type(node).__name__)
        pending += [getattr(node, field, None) for field in node._fields]
        if isinstance(node, ast.Name):
            (binds if isinstance(node.ctx, ast.Store) else uses).add(node.id)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            binds |= {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
            imports += _imported(node, file)
        elif isinstance(node, ast.FunctionDef | ast.Lambda):
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            functions.append((getattr(node, "name", "<lambda>"), first))
    binds = {top.name} if isinstance(top, ast.FunctionDef | ast.ClassDef) else binds
    return Statement(digest(words), binds, uses, list(dict.fromkeys(imports)), functions)


def _imported(node: ast.Import | ast.ImportFrom, file: Path) -> Iterator[Path]:
    """The files that an import statement may run. Nothing is imported to find them."""
    module = getattr(node, "module", None)
    for alias in node.names:
        parts = [*(module.split(".") if module else ()), *alias.name.split(".")]
        if level := getattr(node, "level", 0):
            places, parts = [file.parents[level - 1]], ["", *parts]
        else:
            places = _places(parts[0])
        for place in places:
            # The packages around a shared module do nothing to it.
            for depth in range(len(parts) - 1 if place == SHARED else 1, len(parts) + 1):
                path = place.joinpath(*parts[1:depth])
                yield from filter(Path.is_file, (path / "__init__.py", path.with_name(f"{path.name}.py")))


def _places(name: str) -> list[Path]:
    """Where a top-level module or package is, without `.py`. Installed libraries are left out."""
    if name == SHARED.name:
        return [SHARED]
    if name in sys.modules:
        module = vars(sys.modules[name]) if inspect.ismodule(sys.modules[name]) else {}
        folders, origin = module.get("__path__"), module.get("__file__")
    else:
        spec = importlib.util.find_spec(name)
        folders, origin = (spec.submodule_search_locations, spec.origin) if spec else (None, None)
    names = list(folders or ()) or ([origin.removesuffix(".py")] if origin else [])
    return [place for place in map(_resolved, names) if not is_library(place)]


@functools.cache
def _resolved(name: str) -> Path:
    return Path(name).resolve()
