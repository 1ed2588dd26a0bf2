"""What `benchopt plot` and the end of `benchopt run` write, in place of benchopt's own page and PDFs."""

import webbrowser
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from benchopt.benchmark import Benchmark
from matplotlib.figure import Figure

from benchmark_utils.report.drawings import draw_all, plots_of
from benchmark_utils.report.explorer import write_explorer
from benchmark_utils.report.figures import save_figure
from benchmark_utils.report.results import read
from benchmark_utils.report.summary import save_table


def write_page(file: Path, benchmark: Benchmark, config: Any, display: bool) -> None:
    df, page = read(file), benchmark.get_output_folder().resolve() / f"{benchmark.name}_{file.stem}.html"
    write_explorer(benchmark, df, draw_all(plots_of(benchmark), df), page)
    print(f"The interactive page is at {page}")
    if display:
        webbrowser.open_new_tab(page.as_uri())


def write_files(benchmark: Benchmark, df: pd.DataFrame, folder: Path, kinds: list[str]) -> list[Figure]:
    plots = {plot._get_name(): plot for plot in benchmark.get_plots()}
    # benchopt's own curves fail where a metric is unknown, and mix up seeds.
    plots["objective_curve"] = plots["convergence"]
    figures = []
    for drawing in draw_all({kind: plots[kind] for kind in kinds}, df):
        if drawing.plot["type"] == "table":
            save_table(drawing.plot, folder, drawing.stem)
        else:
            with plt.rc_context({"figure.max_open_warning": 0}):
                file = folder / f"{drawing.stem}.pdf"
                figures.append(save_figure(drawing.plot, file, has_title=True, new_figure=plt.figure))
        print(f"Saved {folder / drawing.stem}")
    return figures
