"""What each axis of a kernel or image stands for."""

from typing import Literal, NamedTuple


class Axis(NamedTuple):
    """Total variation runs along space and taps, and takes `spacing` as the distance between two entries.

    Channels before those axes are separate signals, as a kernel's are. Those after them make one pixel, as colours do.
    """

    kind: Literal["space", "channel", "tap"]
    spacing: float = 1.0


SPACE, CHANNEL, TAP = Axis("space"), Axis("channel"), Axis("tap")
