"""`solve` fits a kernel or an image from Python, and `main` is the `deconv-phase` command."""

import importlib.util
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deconv_phase.command import INSTALLED, main

if TYPE_CHECKING:
    from benchmark_utils.adapter.loading import load_dataset, run_solver
    from deconv_phase.fit import Fit
    from deconv_phase.fitting import solve

__all__ = ["Fit", "load_dataset", "main", "run_solver", "solve"]


def __getattr__(name: str) -> Any:
    """Load the benchmark on first use, which the command does not need. It need not be on the import path."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = importlib.util.find_spec("benchmark_utils")
    if found and found.origin and not (Path(found.origin).parent / "compiler/jit.py").is_file():
        raise ImportError(
            f"{found.origin} is another benchmark's benchmark_utils, and deconv_phase needs that name. "
            "Use each benchmark in a process of its own, started outside the other's folder."
        )
    if "benchmark_utils" not in sys.modules:
        root = INSTALLED if INSTALLED.is_dir() else Path(__file__).parents[1]
        spec: Any = importlib.util.spec_from_file_location("benchmark_utils", root / "benchmark_utils/__init__.py")
        sys.modules["benchmark_utils"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["benchmark_utils"])
    home = "deconv_phase.fitting" if name in ("solve", "Fit") else "benchmark_utils.adapter.loading"
    return getattr(importlib.import_module(home), name)
