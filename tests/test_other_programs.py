"""Living beside other programs: forks, pickles, other systems, caches that cannot be written, and other benchmarks."""

import errno
import os
import runpy
import socket
import subprocess
import sys
import types

import joblib
import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmark_utils.adapter import cache
from benchmark_utils.errors import BadInput
from benchmark_utils.spectrum import hessian_bounds
from deconv_phase import solve
from tests.helpers import ROOT, TINY, as_matrix, optimum, pose


def python(code, cwd=ROOT, **environment):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    return subprocess.run([sys.executable, "-c", code], env=environment, cwd=cwd, capture_output=True, text=True)


FORKS = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from deconv_phase import solve

def fit():
    return solve("deblurring", size=256, max_passes=10).x.tobytes()

def on_a_new_thread():
    return ThreadPoolExecutor().submit(fit).result()

def forked(job):
    # Where a `Pool` would wait for ever, this one raises.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(job).result()

assert forked(fit) == fit() == forked(fit) == forked(on_a_new_thread)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_solve_works_in_a_fork_before_and_after_its_parent_has_solved():
    done = python(FORKS, OMP_NUM_THREADS="2", NUMBA_NUM_THREADS="2")
    assert done.returncode == 0, done.stderr


UNPICKLES = """
import joblib
# Mapped and read-only, as large arrays reach joblib's workers.
joblib.dump([f.data_term(x)[1] for f, x in joblib.load("models", mmap_mode="r")], "gradients")
"""


def test_prepared_models_work_in_another_process(tmp_path, rng):
    names = [
        "deblurring[size=32,reg=1e-3]",
        "phase_retrieval[size=16,operator=coded_diffraction,ratio=2]",
        "ptychography[size=24,frame_size=8,reg=0]",
    ]
    models = [(f := pose(name).prepare(), rng.standard_normal(f.x0.size)) for name in names]
    gradients = [f.data_term(x)[1] for f, x in models]
    joblib.dump(models, tmp_path / "models")
    done = python(UNPICKLES, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    for theirs, ours in zip(joblib.load(tmp_path / "gradients"), gradients, strict=True):
        assert_allclose(theirs, ours)


# The libraries know their system, so they load first.
LIKE_WINDOWS = f"""
import collections, os, signal, socket, sys
import benchopt, joblib, numba, psutil, scipy.signal, threadpoolctl

sys.modules.update(dict.fromkeys(["resource", "fcntl", "pwd", "termios"]))
lacking = "register_at_fork killpg sched_yield SIGKILL SIGALRM AF_UNIX RLIMIT_AS RLIMIT_DATA"
for module in (os, signal, socket, psutil):
    for name in lacking.split():
        vars(module).pop(name, None)
psutil.Process.rlimit = None
psutil.cpu_times = lambda: collections.namedtuple("times", "user system idle interrupt dpc")(1, 1, 1, 0, 0)

from deconv_phase import solve
from benchmark_utils.driver.disturbance import Watch

assert solve({TINY!r}).status == "converged"
assert not Watch().is_disturbed()
"""


def test_solve_needs_nothing_that_windows_or_macos_lacks():
    done = python(LIKE_WINDOWS)
    assert done.returncode == 0, done.stderr


def test_workers_are_refused_without_unix_sockets(monkeypatch):
    monkeypatch.delattr(socket, "AF_UNIX", raising=False)
    with pytest.raises(BadInput, match="Windows"):
        solve(TINY, "SPGM[n_workers=2]")


@pytest.fixture(params=["no folder", "full disk"])
def unwritable(request, tmp_path, monkeypatch):
    """Permissions do not bind root, but nobody can make a folder inside a file."""

    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    if request.param == "no folder":
        (tmp_path / "home").touch()
    else:
        monkeypatch.setattr(os, "replace", fail)
        monkeypatch.setattr("joblib._store_backends.FileSystemStoreBackend._move_item", fail)
    return tmp_path / "home/cache"


def test_code_compiles_without_a_cache(unwritable, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(unwritable))
    (file := tmp_path / "mine.py").write_text("from benchmark_utils.compiler.jit import jit\nf = jit(lambda x: 2 * x)")
    assert runpy.run_path(str(file), run_name="__main__")["f"](21) == 42
    assert not list(tmp_path.rglob("*.nb*"))


def test_a_reference_is_found_without_a_cache(unwritable, monkeypatch):
    monkeypatch.setattr(cache, "CACHE", unwritable)
    problem = pose(TINY)
    assert_allclose(cache.stored_reference("data", problem, None, 60).x, optimum(problem), atol=1e-6)


LOAD = f"import runpy; runpy.run_path({str(ROOT / 'benchmark_utils/__init__.py')!r}, run_name='benchmark_utils')"


@pytest.mark.parametrize(
    "code",
    [
        "from deconv_phase import solve",
        "import benchmark_utils; from deconv_phase import solve",
        "import benchmark_utils.data; " + LOAD,
    ],
    ids=["on the path", "imported", "loaded as benchopt does"],
)
def test_another_benchmarks_package_is_named(tmp_path, code):
    (other := tmp_path / "benchmark_utils").mkdir()
    for name in ("__init__.py", "data.py"):
        (other / name).touch()
    last_line = python(code, cwd=tmp_path).stderr.splitlines()[-1]
    assert str(other) in last_line and "another benchmark's" in last_line


def test_a_benchmark_that_is_loaded_later_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "benchmark_utils", types.SimpleNamespace(__file__=str(tmp_path / "__init__.py")))
    (tmp_path / "mine.py").write_text("import benchmark_utils.spectrum")
    with pytest.raises(ImportError, match="another benchmark's"):
        solve(TINY, str(tmp_path / "mine.py"))


def test_a_field_changes_only_through_replace(rng):
    f = pose(TINY).prepare()
    x = rng.standard_normal(f.x0.size)
    with pytest.raises(AttributeError, match=r"replace\(reg="):
        f.reg = 3
    assert f.replace(reg=3).value(x) == pytest.approx(f.data_term(x)[0] + 3 * f.penalty.value(x))
    f.x0 += 1


@pytest.mark.parametrize("options", [{"penalty": "l1"}, {"penalty": "l1", "reg": 0}, {"penalty": "tv"}])
def test_hessian_bounds_leave_out_a_penalty_that_is_not_smooth(options):
    problem = pose(TINY, loss="squared", **options)
    lipschitz = problem.weight * np.linalg.norm(as_matrix(problem.design), 2) ** 2
    l, L = hessian_bounds(problem, problem.prepare())
    assert l == 0 and lipschitz <= L <= 1.1 * lipschitz
