"""Following an HDF5 file's links and virtual datasets to their parts. HDF5 itself reads zeros for a missing one."""

import contextlib
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py

# Importing it registers the filters that detectors compress with.
import hdf5plugin  # noqa: F401

from benchmark_utils.data.files import reading
from benchmark_utils.errors import BadInput


def follow(group: h5py.Group, path: str) -> Any:
    """`group[path]`, or a refusal that says where the way to it breaks."""
    item = group.file if path.startswith("/") else group
    for name in filter(None, path.split("/")):
        parent, item = item, item.get(name)
        if item is None:
            link = parent.get(name, getlink=True)
            if isinstance(link, h5py.SoftLink):
                follow(parent, link.path)
            if isinstance(link, h5py.ExternalLink):
                with _part(parent.file, link.filename, "HDF5_EXT_PREFIX", name) as file:
                    follow(file, link.path)
            raise BadInput(f"{path} is needed, but missing. Restore it, or name another array.")
    return item


def require_parts(stored: h5py.Dataset, name: str) -> None:
    """Refuse a dataset unless all that it draws on can be read."""
    files = _checked_files(stored, name)
    # HDF5 keeps every part open, and takes one that it cannot open for missing.
    try:
        with contextlib.ExitStack() as stack:
            for file in files:
                stack.enter_context(Path(file).open("rb"))
    except OSError:
        raise BadInput(f"{name} needs {len(files)} files open at once. Raise the limit, with ulimit -n.") from None


def _checked_files(stored: h5py.Dataset, name: str) -> set[str]:
    files, settings = set(), stored.id.get_create_plist()
    for code, *_ in map(settings.get_filter, range(settings.get_nfilters())):
        # HDF5 would blame a directory.
        if not h5py.h5z.filter_avail(code):
            raise BadInput(f"{name} needs HDF5's filter {code}. Set HDF5_PLUGIN_PATH, or save it with gzip.")
    for (file_name, path), mappings in _sources(stored).items():
        with _part(stored.file, file_name, "HDF5_VDS_PREFIX", name) as file:
            source = follow(file, path)
            files |= {file.filename, source.file.filename, *_checked_files(source, path)}
            if not all(_fills(source, mapping) for mapping in mappings):
                raise BadInput(f"{path} has shape {source.shape}, less than {name} takes from it. Restore all of it.")
    return files


@contextlib.contextmanager
def _part(file: h5py.File, name: str, variable: str, user: str) -> Iterator[h5py.File]:
    """Open the file that HDF5 takes `name` to mean, by its order of search."""
    if name == ".":
        yield file
        return
    own, given = Path(file.filename), Path(name)
    prefixes = os.environ.get(variable, "").replace("${ORIGIN}", str(own.parent)).split(os.pathsep)
    folders = [*map(Path, filter(None, prefixes)), own.parent, Path(), own.resolve().parent]
    places = [given] * given.is_absolute() + [at / (given.name if given.is_absolute() else given) for at in folders]
    # `Path.is_file` would raise under a folder that this user may not enter.
    if not (found := next(filter(os.path.isfile, places), None)):
        raise BadInput(f"{user} needs {name}, which is missing. Put it at {places[-1]}.")
    with reading(str(found)) as path, h5py.File(path, "r") as part:
        yield part


def _sources(stored: h5py.Dataset) -> dict[tuple[str, ...], list[Any]]:
    """The mappings of a virtual dataset, by the file and path that they read."""
    sources = defaultdict(list)
    for mapping in stored.virtual_sources() if stored.is_virtual else ():
        names = mapping.file_name, mapping.dset_name
        # In a name, %b counts the blocks of a mapping that has no end, and %% is a per cent sign.
        is_numbered = any("%b" in re.findall("%.", name) for name in names)
        for block in range(_blocks(mapping.vspace, stored.shape) if is_numbered else 1):
            key = tuple("%".join(piece.replace("%b", str(block)) for piece in name.split("%%")) for name in names)
            sources[key].append(mapping)
    return sources


def _blocks(space: h5py.h5s.SpaceID, shape: tuple[int, ...]) -> int:
    start, stride, count, _ = space.get_regular_hyperslab()
    axis = count.index(h5py.h5s.UNLIMITED)
    return max(math.ceil((shape[axis] - start[axis]) / stride[axis]), 1)


def _fills(source: h5py.Dataset, mapping: Any) -> bool:
    """Whether the source holds all that the mapping takes. A mapping with no end takes what there is."""
    if _is_endless(mapping.vspace):
        return True
    if mapping.src_space.get_select_type() == h5py.h5s.SEL_ALL:
        return source.size >= mapping.vspace.get_select_npoints()
    _, last = mapping.src_space.get_select_bounds() or ((), ())
    return all(index < length for index, length in zip(last, source.shape, strict=False))


def _is_endless(space: h5py.h5s.SpaceID) -> bool:
    is_regular = space.get_select_type() == h5py.h5s.SEL_HYPERSLABS and space.is_regular_hyperslab()
    return is_regular and any(h5py.h5s.UNLIMITED in numbers for numbers in space.get_regular_hyperslab())
