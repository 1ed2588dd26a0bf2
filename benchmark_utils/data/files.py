"""What the readers of users' files share: messages, keys, and a memory of what was read."""

import contextlib
import math
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.sizes import require_memory
from benchmark_utils.errors import BadInput

Content = TypeVar("Content")

REMEMBERED_BYTES = 256 * 2**20
_remembered: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()


class Loaded(NamedTuple):
    values: Array
    # Samples a second, if the file says.
    rate: int | None = None
    # The samples in each trial, if `values` joins several along its first axis.
    lengths: tuple[int, ...] | None = None


@contextlib.contextmanager
def naming(name: str) -> Iterator[None]:
    """Start any refusal with the name of what was refused."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{name}: {error.message}") from None


@contextlib.contextmanager
def reading(name: str) -> Iterator[Path]:
    """Give the path of a file that exists, and turn any failure to read it into one line."""
    path = Path(name).expanduser()
    with naming(name):
        if not path.is_file():
            raise BadInput(f"no such file (looked for {path.absolute()}).")
        try:
            yield path
        except BadInput:
            raise
        except PermissionError:
            raise BadInput("no permission to read it.") from None
        except MemoryError:
            raise BadInput("does not fit in memory.") from None
        # Each library has its own exceptions for a damaged file.
        except Exception as error:
            cause = " ".join(str(error).split()) or type(error).__name__
            raise BadInput(f"cannot be read; it is truncated, damaged or of another format ({cause}).") from None


def once(read: Callable[..., Content], path: Path, *arguments: Hashable) -> Content:
    """Return `read(path, *arguments)`, from memory while the file is unchanged. The result is shared: never edit it."""
    status = path.stat()
    key = (read, path.resolve(), status.st_size, status.st_mtime_ns, arguments)
    if key in _remembered:
        _remembered.move_to_end(key)
        return _remembered[key][0]
    content = read(path, *arguments)
    if (size := _size_of(content)) <= REMEMBERED_BYTES:
        _remembered[key] = content, size
        while sum(size for _, size in _remembered.values()) > REMEMBERED_BYTES:
            _remembered.popitem(last=False)
    return content


def _size_of(content: Any) -> int:
    if isinstance(content, Loaded):
        return _size_of(content.values)
    if getattr(content, "dtype", None) == "O":
        return sum(map(_size_of, content.flat))
    if hasattr(content, "nnz"):
        return 16 * content.nnz
    return len(content) if isinstance(content, bytes) else getattr(content, "nbytes", 0)


def choose_key(key: str, present: Iterable[str]) -> str:
    """The name that `key` means, in any letter case. A file with one array needs no key."""
    names = list(present)
    matches = [key] if key in names else [name for name in names if not key or name.lower() == key.lower()]
    if len(matches) != 1:
        cause = f"no key {key!r}" if key else "name one array, as file::key"
        raise BadInput(f"{cause}; it holds {listed(names) or 'nothing'}.")
    return matches[0]


def listed(names: list[str]) -> str:
    return ", ".join(names[:30]) + f" and {len(names) - 30} more" * (len(names) > 30)


def refuse_key(key: str) -> None:
    if key:
        raise BadInput(f"holds one array and no keys; remove ::{key}.")


def make_room(shape: tuple[int, ...], item_size: int) -> None:
    # Asking the system takes longer than copying a small array.
    if (size := item_size * math.prod(shape)) > 2**24:
        require_memory(size, f"an array of shape {shape}")
