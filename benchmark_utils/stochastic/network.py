"""What may be sent, and its round trip: from the components drawn, through one process that combines, to everyone."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

# An array, a number, or a tuple of messages.
Message = Any


def detached(message: Message) -> Message:
    """The copy that a receiver gets. It shares no memory with the sender, in one process as on many."""
    if isinstance(message, tuple):
        return tuple(map(detached, message))
    values = np.array(message, order="C")
    if values.dtype.kind not in "biufc":
        raise TypeError(f"A message is an array of numbers, a number, or a tuple of them; got {message!r:.60}.")
    return values if values.ndim else values[()]


def count_bits(message: Message) -> int:
    return sum(map(count_bits, message)) if isinstance(message, tuple) else 8 * message.nbytes


Combine = Callable[[list[Message]], Message]


class Network(Protocol):
    def exchange(self, drawn: list[int], uploads: list[Message], combine: Combine) -> Message:
        """Send the uploads of those `drawn` that this process holds, and return the combination of everyone's."""


class Hub:
    """Combines messages, and counts the bits that come in and that go out to `listeners`.

    Alone, it is the network of a run in one process.
    """

    def __init__(self, listeners: int) -> None:
        self.bits, self._listeners = 0, listeners

    def exchange(self, drawn: list[int], uploads: list[Message], combine: Combine) -> Message:
        received = sum(map(count_bits, uploads))
        download = combine(uploads)
        self.bits += received + self._listeners * count_bits(download)
        return download
