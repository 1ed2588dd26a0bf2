"""The bar that a long call to `solve` shows."""

import sys
import threading
import time
from typing import Any, Self

_DELAY, _REFRESH = 2.0, 0.2


class Progress:
    """A thread of its own draws it, so that it also appears while code compiles or a weight is being chosen."""

    def __init__(self, is_shown: bool | None) -> None:
        if is_shown is None:
            is_shown = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._stage, self._share, self._ended = "Setting up", 0.0, threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True) if is_shown else None

    def __enter__(self) -> Self:
        if self._thread:
            self._thread.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._ended.set()
        if self._thread:
            self._thread.join()

    def update(self, share: float) -> None:
        self._stage, self._share = "Solving", max(self._share, min(share, 1.0))

    def _draw(self) -> None:
        start = time.monotonic()
        if self._ended.wait(_DELAY):
            return
        from tqdm import tqdm

        with tqdm(total=1, desc=self._stage, leave=False, bar_format="{desc} {percentage:3.0f}%|{bar}|") as bar:
            while not self._ended.wait(_REFRESH):
                bar.n = self._share
                bar.set_description_str(f"{self._stage}, {time.monotonic() - start:.0f} s")
