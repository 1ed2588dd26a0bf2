"""Recordings, in ±1 at every depth."""

import os
import re
import struct
from pathlib import Path
from typing import IO

import soundfile

from benchmark_utils.data.files import Loaded, make_room, refuse_key
from benchmark_utils.errors import BadInput

# By a container's first bytes: where its chunks start, the layout of their name and size, and their alignment.
_CHUNKS = {
    **dict.fromkeys((b"RIFF", b"RF64"), (12, struct.Struct("<4sI"), 2)),
    **dict.fromkeys((b"RIFX", b"FORM"), (12, struct.Struct(">4sI"), 2)),
    b"riff": (40, struct.Struct("<4s12xQ"), 8),
    b"caff": (8, struct.Struct(">4sQ"), 1),
}


def read(path: Path, key: str) -> Loaded:
    refuse_key(key)
    with soundfile.SoundFile(path) as sound, path.open("rb") as stream:
        if _is_cut(stream, sound.frames):
            raise BadInput("is truncated: it holds fewer samples than its header says. Copy or export it again.")
        make_room((sound.frames, sound.channels), 8)
        return Loaded(sound.read(sound.frames), sound.samplerate)


def _is_cut(stream: IO[bytes], frames: int) -> bool:
    """libsndfile reads what is left of a cut file. Its log may say so, but metadata can fill that up."""
    magic = stream.read(4)
    if magic == b"NIST":
        count = re.search(rb"sample_count -i (\d+)", stream.read(1020))
        return count is not None and int(count[1]) > frames
    if magic not in _CHUNKS:
        return False
    place, header, alignment = _CHUNKS[magic]
    length, long_size = os.fstat(stream.fileno()).st_size, 0
    while (start := place + header.size) <= length:
        stream.seek(place)
        name, size = header.unpack(stream.read(header.size))
        # Wave64 counts the header in the size, and RF64 gives the samples' size in a chunk of its own.
        size = max(size - header.size, 0) if magic == b"riff" else size
        if name == b"ds64":
            (long_size,) = struct.unpack("<8xQ", stream.read(16))
        if name in (b"data", b"SSND"):
            size = long_size or size
            # A recorder that writes to a pipe cannot know the size, and declares about the largest that fits.
            limits = (2**63, 2**64) if long_size or header.size > 8 else (2**31, 2**32)
            return start + size > length and all(abs(size - limit) > 2**24 for limit in limits)
        place = start + size + -size % alignment
    return False
