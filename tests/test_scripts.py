"""The measuring scripts run, at small sizes. What they time is not checked."""

import importlib
import re

import numba
import numpy as np
import pytest

from scripts import interfaces, kernels, race, scaling, scan_race, speed_table, stack_races
from tests.helpers import ROOT, TINY, pose

ROW = r"^\|.*\| `{}[^`]*` \| [\d.]+ .?s \| `{}` \| [\d.]+ .?s \| [\d.,]+× \|$"


@pytest.mark.parametrize("file", sorted((ROOT / "scripts").glob("*.py")), ids=lambda file: file.stem)
def test_every_script_imports(file):
    assert importlib.import_module(f"scripts.{file.stem}").__doc__


def test_the_tables_name_their_rivals(capsys):
    speed_table.deblurring((12,))
    speed_table.least_squares("l2", [(300, 2, 3, 2)])
    speed_table.least_squares("l1", [(300, 2, 3, 2)])
    for is_blind in (False, True):
        scan_race.main(pose("ptychography", size=20, frame_size=8, blind=is_blind), 0.01, {})
    stack_races.divergence(((4, 8, "cells"),))
    interfaces.compare("tiny", "simulated[loss=squared,n_signals=1,n_samples=99,taps=3]", ("numpy-normal", "Cholesky"))
    printed = capsys.readouterr().out
    for ours, count in (("ADMM", 12), ("(PAMO|AMO|Cholesky)", 3), ("PAPGM", 1), ("OSM", 3), ("AEM", 4)):
        assert len(re.findall(ROW.format("", ours), printed, re.MULTILINE)) >= count


def test_a_rivals_best_setting_is_never_on_an_edge(monkeypatch):
    def arrival(self, solver, level, budget):
        rho = float(re.search(r"rho=([\d.]+)", solver)[1])
        return race.Arrival(1 + np.log(rho / 300) ** 2, solver, 1)

    monkeypatch.setattr(race.Race, "_arrival", arrival)
    best = race.Race(None, None, [0.1], 1)._tuned(race.Rival("a", tuned={"rho": 20.0}), 0.1, 1)
    assert best.solver == "a[rho=290]"


def test_kernels_and_scaling():
    problem = pose(TINY)
    assert kernels.convolution_operations(problem.design) == 4 * 6 * 300
    assert 0 < kernels.time_gradient(problem) < np.inf
    assert 0 < scaling.run_time(problem, "AMO", 3, min(2, numba.config.NUMBA_NUM_THREADS)) < np.inf
    data, peak = scaling.peak_memory("inputs=r.normal(size=99), targets=r.normal(size=99)", "'signals'")
    assert data == 2 * 8 * 99 < peak
