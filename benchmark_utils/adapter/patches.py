"""Every change that we make to benchopt, which has no hook for any of them. Each command loads `objective.py` first."""

import pkgutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from benchopt import plotting, runner
from benchopt.cli import helpers
from benchopt.results import read_results, result_processing
from benchopt.utils import dynamic_modules
from benchopt.utils.terminal_output import STATUS

from benchmark_utils.adapter.dispatch import dispatch
from benchmark_utils.compiler.sources import file_hash

_ALSO_ARCHIVED = ("plots/*", "configs", "deconv_phase", "docs", "LICENSE", "requirements.txt", "test_config.py")
# What tells one run from another, apart from its date.
_RUN = ["dataset_name", "objective_name", "solver_name", "base_seed", "idx_rep"]


def patch_benchopt() -> None:
    # Its cache misses edits to the files that a solver or dataset imports, and it runs plain solvers on its own clock.
    runner.parallel_run = dispatch
    # It would redo a run after an edit to a comment or a docstring.
    dynamic_modules.get_file_hash = lambda file: file_hash(Path(file).resolve())
    # It discards a curve that ends as "diverged" or "error", so ours end under other names.
    STATUS.update({f"kept: {failure}": STATUS[failure] for failure in ("diverged", "error")})
    # Its archive would lack the plots, the studies and what `solve` needs.
    helpers.ARCHIVE_ELEMENTS = list(dict.fromkeys([*helpers.ARCHIVE_ELEMENTS, *_ALSO_ARCHIVED]))
    # Its merge compares single rows, and ignores their seeds.
    result_processing.merge_results = _merge_whole_curves
    # Its page needs a network, and links to a repository that may not exist.
    plotting.plot_benchmark_html = _from_report("write_page")
    # Its PDFs lose their names at the first dot.
    plotting.get_figures = _from_report("write_files")


def _merge_whole_curves(files: Iterable[Path], keep: str = "last") -> pd.DataFrame:
    df = pd.concat(map(read_results, files), ignore_index=True).sort_values("run_date", kind="stable")
    df = df.drop_duplicates([*_RUN, "run_date", "stop_val"])
    return df[df["run_date"] == df.groupby(_RUN)["run_date"].transform("last")] if keep == "last" else df


def _from_report(writer: str) -> Callable[..., Any]:
    """By name: an import would put the report's code in the cache's key, so that an edit to it redid all runs."""
    return lambda *arguments: pkgutil.resolve_name(f"benchmark_utils.report.plot_command:{writer}")(*arguments)
