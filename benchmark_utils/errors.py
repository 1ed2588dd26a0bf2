"""Failures that are reported in one line."""

import click


class BadInput(click.ClickException):
    """benchopt's command line prints this as one line, with no traceback."""

    exit_code = 2


class Interruption(Exception):
    """A failure that says nothing about the solver. Its run is not cached, so the next command retries it."""
