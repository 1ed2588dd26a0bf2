"""Failures that are reported in one line."""

import click
import psutil


class BadInput(click.ClickException):
    """benchopt's command line prints this as one line, with no traceback."""

    exit_code = 2


class Interruption(Exception):
    """A failure that says nothing about the solver. Its run is not cached, so the next command retries it."""


def require_memory(size: float, cause: str) -> None:
    """Refuse work that needs `size` bytes, before they are allocated."""
    available = psutil.virtual_memory().available
    if size > available:
        raise BadInput(f"{cause} needs {size / 1e9:.3g} GB of memory; at most {available / 1e9:.3g} GB is available.")
