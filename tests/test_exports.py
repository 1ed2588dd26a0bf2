"""The files that go into a paper: CSV, LaTeX, PDF and pictures."""

import csv
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import tifffile
from benchopt.results import save_results
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from benchmark_utils.report import paper
from benchmark_utils.report.drawings import draw_all, plots_of
from benchmark_utils.report.latex import save_latex
from benchmark_utils.report.results import read
from benchmark_utils.report.site import write_site
from benchmark_utils.report.tables import write_csv
from tests.helpers import BENCHMARK
from tests.made_up import AWKWARD, OLD_FILE, around, curve, everything, fit, kernel, table


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    df = everything()
    df = df[df["dataset_name"].isin(["ptychography", "signals[reg=0.1]"])]
    return save_results(df, tmp_path_factory.mktemp("results") / "run.parquet")


@pytest.fixture(scope="module")
def site(results):
    return write_site(BENCHMARK, [results], results.with_name("html")).parent


def test_results_csv_has_a_row_for_each_problem_solver_and_accuracy(site):
    scores = pd.read_csv(site / "results.csv")
    assert ",".join(scores) == "problem,solver,metric,accuracy,seconds,low,high,timings,rank,disturbed"
    assert len(scores) == 2 * (9 + 2) and scores["disturbed"].dtype == bool
    tight = scores.query("problem == 'ptychography' and accuracy == 1e-4").set_index("solver")
    assert tight.loc["APGM", "seconds":"rank"].tolist() == [0.009, 0.00864, 0.00918, 5, 1]
    assert tight.loc[[f"'{AWKWARD}", "SPGM[step=1.0]", "numpy-fista"], "rank"].tolist() == [1, 3, 4]
    assert tight.loc["RAAR", ["seconds", "rank"]].isna().all()


def test_a_table_as_csv_holds_plain_seconds(site):
    times = pd.read_csv(site / "summary/run/ptychography-leaderboard-time.csv")
    assert times["to 1e-4 (s)"].tolist() == [0.009, 0.0091, 0.08, 1.2]
    assert times["solver: setting"].dropna().tolist() == ["step=1"]
    assert pd.read_csv(site / "summary/run/winners.csv")["lead"].dtype == float


@given(st.text('=+-@ \t\r\n;,"a1'))
def test_no_text_becomes_a_formula(tmp_path_factory, text):
    file = tmp_path_factory.getbasetemp() / "cells.csv"
    write_csv(file, [[text, -1.5]])
    for separator in ",;":
        with file.open(newline="") as opened:
            cells = [cell.strip() for row in csv.reader(opened, delimiter=separator) for cell in row]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells if cell != "-1.5")
    with file.open(newline="") as opened:
        assert [cell.replace("'", "") for cell in next(csv.reader(opened))] == [text, "-1.5"]


def test_files_are_named_after_their_problem_and_embed_no_type_3_font(site):
    names = {file.name for file in (site / "summary/run").iterdir()}
    assert {re.split(r"[-.]", name)[0] for name in names} == {"ptychography", "signals", "winners", "profiles", "run"}
    figures = [file.read_bytes() for file in site.rglob("*.pdf")]
    assert len(figures) > 10 and all(b"/FontFile2" in pdf and b"/Type3" not in pdf for pdf in figures)


def test_a_restored_picture_is_saved_at_full_depth(tmp_path, rng):
    x = 40000 + rng.random((6, 9))
    df = table(curve("worse", [1], [0.5], record={"x": 0 * x}), curve("best", [1], [0.1], record={"x": x}))
    folder = write_site(BENCHMARK, [save_results(df, tmp_path / "r.parquet")], tmp_path / "html").parent / "summary/r"
    np.testing.assert_array_equal(np.load(folder / "p-solution.npy"), x)
    np.testing.assert_array_equal(tifffile.imread(folder / "p-restored.tif"), x.astype(np.float32))


def write_paper(results, folder, *options):
    return CliRunner().invoke(paper.main, [str(results), "--output", str(folder), *options])


def test_one_command_gives_a_figure_at_column_width_and_its_table(results, tmp_path, monkeypatch):
    figures, save = [], paper.save_figure
    monkeypatch.setattr(paper, "save_figure", lambda *given, **options: figures.append(save(*given, **options)))
    assert write_paper(results, tmp_path, "-d", "ptychography", "-s", "spgm", "-s", "numpy-fista").exit_code == 0
    (figure,) = figures
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["SPGM", "numpy-fista"]
    assert figure.axes[0].lines[0].get_xdata().tolist() == [0.01, 0.08] and len(figure.axes[0].patches) == 2
    assert not any(text.get_text() for text in [*figure.texts, figure.axes[0].title])
    assert b"/MediaBox [ 0 0 237.6 " in (tmp_path / "ptychography-suboptimality-time.pdf").read_bytes()
    rows = pd.read_csv(tmp_path / "ptychography-suboptimality-time.csv")
    assert rows[["solver", "rank", "to 1e-4 (s)"]].to_numpy().tolist() == [["SPGM", 1, 0.08], ["numpy-fista", 2, 1.2]]


def test_a_paper_gets_the_kernel_with_its_score(tmp_path, monkeypatch):
    figures, save = [], paper.save_figure
    monkeypatch.setattr(paper, "save_figure", lambda *given, **options: figures.append(save(*given, **options)))
    results = save_results(fit(kernel(1, 8, 20), scores={"score": 0.25}, rate=100), tmp_path / "run.parquet")
    assert write_paper(results, tmp_path).exit_code == 0
    assert {"score 25%", "lag (s)"} <= {text.get_text() for text in figures[1].texts}
    assert b"/MediaBox [ 0 0 237.6 " in (tmp_path / "signals-kernels.pdf").read_bytes()


def test_a_paper_takes_any_metric_and_cost(results, tmp_path):
    assert write_paper(results, tmp_path, "--metric", "snr_db", "--cost", "bits").exit_code == 0
    assert pd.read_csv(tmp_path / "ptychography-snr_db-bits.csv")["solver"].tolist() == ["SPGM"]
    assert write_paper(results, tmp_path, "--metric", "roughness").exit_code == 0
    assert pd.read_csv(tmp_path / "signals-roughness-time.csv")["roughness"].tolist() == [4.25, 4.25]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-s", "AMO"], "no solver AMO"),
        (["-d", "digits"], "no dataset digits"),
        (["--metric", "beauty"], "no metric beauty"),
        (["-s", "APGM", "--cost", "bits"], "against bits"),
    ],
)
def test_a_paper_of_something_that_did_not_run_is_refused(results, tmp_path, options, message):
    done = write_paper(results, tmp_path, *options)
    assert (done.exit_code, list(tmp_path.iterdir())) == (2, []) and message in done.output


def compile_tables(folder, files, options=""):
    body = "\n".join(rf"\input{{{file}}}\bigskip" for file in files)
    (folder / "paper.tex").write_text(rf"\documentclass[{options}]{{article}}\begin{{document}}{body}\end{{document}}")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], cwd=folder, capture_output=True)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0 and "Overfull" not in log, log


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not on PATH")
def test_tables_compile_and_fit_the_page(results, tmp_path):
    long_name = "/data/" + "W" * 60 + "/" + "m" * 60 + ".npy"
    grid = table(
        *(
            curve("GerchbergSaxton", around(1e-4, 9.99e-4, 0.5, 999), [1e-3, 1e-5, 1e-7, 1e-9], settings={"step": step})
            for step in range(90)
        ),
        curve(long_name + "[*\\{~^|`", [1, 2], dataset={"file": long_name}, disturbed=True),
    ).assign(p_obj_tol=1e-8, objective_snr_db=-100.0, ignores_penalty=False)
    plots = {name: plot for name, plot in plots_of(BENCHMARK).items() if plot.type == "table"}
    tables = [drawing.plot for df in (read(results), read(OLD_FILE), grid) for drawing in draw_all(plots, df)]
    for number, plot in enumerate(tables):
        save_latex(plot, tmp_path / f"{number}.tex")
    compile_tables(tmp_path, [f"{number}.tex" for number in range(len(tables))])
    write_paper(OLD_FILE, tmp_path / "paper")
    compile_tables(tmp_path, [f"paper/{file.name}" for file in (tmp_path / "paper").glob("*.tex")], "twocolumn")
