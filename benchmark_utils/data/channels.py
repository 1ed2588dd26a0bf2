"""Choosing one channel of a user's stack."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmark_utils.data.files import listed
from benchmark_utils.errors import BadInput

COLOURS = ("red", "green", "blue", "alpha")


class Choice(NamedTuple):
    channel: int | None
    # Whether a source with a single channel serves for any, as one blur does for a stack of several.
    is_shared: bool

    def among(self, count: int, names: Sequence[str] = (), advice: str = "") -> int:
        if count == 1 and (self.is_shared or self.channel is None):
            return 0
        if self.channel is not None and 0 <= self.channel < count:
            return self.channel
        if count == 1:
            raise BadInput(f"has one channel, so there is no channel={self.channel}. Leave channel out.")
        named = f" ({listed(list(names))})" if len(names) == count and all(names) else ""
        cause = "none is chosen" if self.channel is None else f"there is no channel={self.channel}"
        raise BadInput(f"has {count} channels{named}, and {cause}. Give channel=0 to {count - 1}.{advice}")
