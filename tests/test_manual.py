"""The commands of docs/your-data.md, from files to a report, as a user types them."""

import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import skimage.data
import tifffile
from benchopt.results import read_results

from benchmark_utils.compiler.jit import CACHE
from tests.helpers import ROOT, command

SECTIONS = dict(
    re.findall(r"^## (.*?)\n(.*?)(?=^## )", (ROOT / "docs/your-data.md").read_text(), re.DOTALL | re.MULTILINE)
)


@pytest.fixture
def follow(tmp_path):
    """Run a section's commands in a copy of the benchmark. Return its results, and the folder of its report."""
    shutil.copytree(ROOT, tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "__*cache__", "outputs", "html"))

    def follow(title, output):
        options = command(NUMBA_CACHE_DIR=os.environ.get("NUMBA_CACHE_DIR") or str(CACHE / "numba"), PYTHONPATH="")
        script = "\n".join(re.findall(r"```bash\n(.*?)```", SECTIONS[title], re.DOTALL))
        script = script.replace("benchopt run .", 'benchopt run . --no-plot -o "deconv_phase[budget=1]"')
        done = subprocess.run(**options | {"args": ["bash", "-ec", script]}, cwd=tmp_path / "copy")
        assert done.returncode == 0 and "Traceback" not in done.stdout, done.stdout
        assert len(pd.read_csv(tmp_path / "copy/html/results.csv")) > 1
        return read_results(tmp_path / f"copy/outputs/{output}.parquet"), tmp_path / "copy/html/summary" / output

    return follow


def test_spike_counts(follow):
    results, folder = follow("Spike counts", "neuron")
    scores = results.dropna(subset="status").groupby("reg")["objective_test_score"].max()
    assert scores.idxmax() in (1e-2, 1e-1) and scores.max() > 0.2
    assert list(folder.glob("*validation*.png"))


def test_a_blurred_photograph(follow):
    _, folder = follow("A blurred photograph", "photo")
    truth = skimage.data.camera()[63:257, 153:347] / 255
    blurred = skimage.io.imread(folder.parents[2] / "photo.png") / 255
    assert np.linalg.norm(tifffile.imread(folder / "deblurring-restored.tif") - truth) < 0.3 * np.linalg.norm(
        blurred - truth
    )


def test_a_colour_photograph(follow):
    _, folder = follow("A colour photograph", "colour")
    truth = skimage.data.astronaut()[43:197, 143:297].astype(float)
    blurred, restored = map(skimage.io.imread, (folder.parents[2] / "colour.png", folder / "deblurring-restored.png"))
    assert np.linalg.norm(restored - truth) < 0.4 * np.linalg.norm(blurred - truth)


def test_a_microscopes_stack(follow):
    _, folder = follow("A microscope's stack", "stack")
    z, y, x = np.ogrid[-8:8, -20:20, -20:20]
    shell = abs(np.sqrt((2.5 * z) ** 2 + y**2 + x**2) - 10) < 1.3
    with tifffile.TiffFile(folder / "microscopy-restored.tif") as file:
        assert (file.imagej_metadata["spacing"], file.imagej_metadata["unit"]) == (0.25, "micron")
        assert np.corrcoef(file.asarray().ravel(), shell.ravel())[0, 1] > 0.9


def test_a_scan_in_a_cxi_file(follow):
    results, folder = follow("A scan in a CXI file", "blind")
    assert results.groupby("solver_name")["objective_misfit"].last().min() < 1e-4
    with tifffile.TiffFile(folder / "ptychography-phase.tif") as file:
        assert file.pages.first.resolution == pytest.approx((16, 16))
    assert "The bar is 1\u00a0µm long" in (folder.parents[1] / "index.html").read_text()


def test_a_scan_from_arrays(follow):
    results, folder = follow("A scan from arrays", "beamline")
    assert results.groupby("solver_name")["objective_misfit"].last().max() < 1e-3
    assert all(list(folder.glob(f"*{part}*.png")) for part in ("reconstructions", "phases", "probe"))


def test_the_readme_fits_a_kernel_in_four_lines():
    code, names = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1], {}
    names["x"] = np.random.default_rng(0).normal(size=500)
    names["y"] = np.convolve(names["x"], [1, 0.5])[:500]
    exec(code, names)
    assert len(code.splitlines()) == 4
    np.testing.assert_allclose(names["fit"].x.ravel()[:3], [1, 0.5, 0], atol=1e-3)
