"""Hooks for `benchopt test`."""

import importlib.util
from typing import Any

import pytest

# These solvers are named after an optional package.
OPTIONAL = ("sporco", "skglm", "mne", "glum", "ptychi", "cdtools")


def check_test_solver_run(benchmark: Any, solver_class: Any) -> None:
    if solver_class.name in OPTIONAL and not importlib.util.find_spec(solver_class.name):
        pytest.skip("not installed")
