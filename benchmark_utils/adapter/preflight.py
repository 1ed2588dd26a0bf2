"""Checking a whole command before it starts.

benchopt builds each dataset only when its turn comes, and saves nothing if one then fails.
"""

from pathlib import Path

import click
import yaml
from benchopt.benchmark import _list_parametrized_classes, get_running_benchmark

from benchmark_utils.adapter.parameters import Checked
from benchmark_utils.adapter.skips import fold_skips
from benchmark_utils.errors import BadInput


def check_command(context: click.Context | None) -> None:
    """Build and check every dataset, solver and objective that a `benchopt run` names."""
    if context is None or context.command.name != "run" or __name__ in context.meta:
        return
    context.meta[__name__] = "checked"
    config_file = context.params["config_file"]
    config = yaml.safe_load(Path(config_file).read_text(encoding="utf-8")) if config_file else {}
    if not (context.params["solver"] or config.get("solver")):
        fold_skips(context)
    benchmark = get_running_benchmark()
    selectors = {
        "dataset": benchmark.check_dataset_patterns,
        "solver": benchmark.check_solver_patterns,
        "objective": benchmark.check_objective_filters,
    }
    for kind, select in selectors.items():
        try:
            selected = select(context.params[kind] or config.get(kind))
        except ValueError as error:
            raise BadInput(" ".join(str(error).replace(":\n- ", ": ").replace("\n- ", ", ").split())) from None
        for instance, _ in _list_parametrized_classes(*selected):
            if isinstance(instance, Checked):
                instance.check()
