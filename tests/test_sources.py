"""Which edits discard compiled code and stored runs, and which do not."""

import ast
import importlib.metadata
import os
import re
import subprocess
import sys
import tomllib

import pytest
from benchopt.results import read_results
from benchopt.utils.dynamic_modules import skip_import_ctx
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from benchmark_utils.adapter import cache
from benchmark_utils.compiler import sources
from tests.helpers import BENCHMARK, ROOT, SOLVERS, TINY, shell

CODE = "def f(x):\n    if x:\n        return 1.0\n    return g(x, 'a')\n"


def hash_of(tmp_path, code):
    file = tmp_path / f"{len(list(tmp_path.iterdir()))}.py"
    file.write_text(code)
    return sources.file_hash(file)


def test_only_code_changes_a_hash(tmp_path):
    reworded = '"""A."""\n# b\ndef f(x):  # c\n    """D."""\n\n    if x: return 1.\n    return g(\n  x, "a",\n)\n'
    assert hash_of(tmp_path, reworded) == hash_of(tmp_path, CODE)
    edits = [("1.0", "1"), ("1.0", "True"), ("'a'", "'b'"), ("x, 'a'", "'a', x"), ("    return g", "        return g")]
    assert len({hash_of(tmp_path, CODE.replace(*edit)) for edit in [*edits, ("", "")]}) == len(edits) + 1


def test_a_solvers_compiled_code_depends_on_the_numerics_alone(monkeypatch):
    read = []
    monkeypatch.setattr(sources, "source_hash", lambda *files: read.extend(files) or "")
    for name in ("AMO", "PAMO", "APGM", "GD"):
        for value in vars(sys.modules[SOLVERS[name].__module__]).values():
            if hasattr(value, "py_func"):
                sources.function_hash(value.py_func)
    folders = {file.relative_to(sources.SHARED).parts[0] for file in read}
    assert {"model.py", "linalg", "compiler"} <= folders
    assert not folders & {"adapter", "data", "driver", "report", "scoring", "peers"}


SOLVER = '''
import sys
sys.path.insert(0, {folder!r})
from outside.steps import step_length
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.jit import jit

@jit
def descend(f):
    """Before."""
    x = f.x0
    while f.running:
        x = x - step_length() * f.gradient(x)
        yield x

class Solver(IterativeSolver):
    """Before."""
    name = "mine"
    def iterate(self, f):
        return descend(f)
'''


def test_the_report_is_not_in_the_key_of_a_result(monkeypatch):
    hashed = []
    monkeypatch.setattr(cache, "source_hash", lambda *files: hashed.extend(files))
    cache.code_fingerprint.__wrapped__()
    assert ROOT / "benchmark_utils/adapter/patches.py" in hashed
    assert not [file for file in hashed if ROOT / "benchmark_utils/report" in file.parents]


def test_comments_discard_nothing_and_imported_code_is_watched(tmp_path):
    package, solver = tmp_path / "far/outside", tmp_path / "mine.py"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "lengths.py").write_text("LENGTH = 0.5\n")
    (package / "steps.py").write_text(
        "import numba\nfrom .lengths import LENGTH\n@numba.njit\ndef step_length():\n    return LENGTH\n"
    )
    # The path makes this code new to the cache.
    solver.write_text(SOLVER.format(folder=str(package.parent)))

    def run(name, *options):
        output = tmp_path / f"{name}.parquet"
        selection = ["-d", TINY, "-s", solver, "--max-runs", 2, *options, "--no-plot", "--output", output]
        done = shell("run", ROOT, *selection, NUMBA_DEBUG_CACHE="1", PYTHONDONTWRITEBYTECODE="1")
        assert done.returncode == 0, done.stdout
        was_compiled = bool(re.search(r"index saved to .*descend", done.stdout))
        return was_compiled, "(cached)" in done.stdout, read_results(output).iloc[-1]

    *what, before = run("first")
    assert what == [True, False]

    solver.write_text(
        "# A comment.\n\n" + solver.read_text().replace('"""Before."""', "", 1).replace("Before", "After")
    )
    (package / "lengths.py").write_text('"""Lengths."""\nLENGTH = 0.5  # a half\n')
    *what, reworded = run("reworded")
    assert what == [False, True]
    assert reworded["solver_description"] == "After."
    assert run("forced", "--no-cache")[:2] == (False, False)

    (package / "lengths.py").write_text("LENGTH = 0.1\n")
    *what, edited = run("edited")
    assert what == [True, False]
    assert edited["objective_value"] > before["objective_value"]


def test_a_module_loaded_by_its_path_is_watched(tmp_path):
    (tmp_path / "main.py").write_text(
        "import importlib.util\n"
        "from benchmark_utils.compiler.jit import jit\n"
        f"spec = importlib.util.spec_from_file_location('far', {str(tmp_path / 'constants.py')!r})\n"
        "far = importlib.util.module_from_spec(spec)\n"
        "spec.loader.exec_module(far)\n"
        "@jit\ndef value():\n    return far.VALUE\n"
        "print(value())\n"
    )
    for value in ("1", "22"):
        (tmp_path / "constants.py").write_text(f"VALUE = {value}\n")
        environment = {"PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        assert (
            subprocess.check_output([sys.executable, tmp_path / "main.py"], env=environment, text=True) == f"{value}\n"
        )


def names(requirements):
    return {canonicalize_name(Requirement(line.removeprefix("pip::")).name) for line in requirements}


def listed():
    return [line for line in (ROOT / "requirements.txt").read_text().splitlines() if line[:1].isalpha()]


def shipped_files():
    folders = ("benchmark_utils", "datasets", "deconv_phase", "plots", "scripts", "solvers")
    return [ROOT / "objective.py", *(file for folder in folders for file in (ROOT / folder).rglob("*.py"))]


def test_every_imported_package_is_declared():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    declared = names([*listed(), *(line for lines in extras.values() for line in lines)])
    providers, missing = importlib.metadata.packages_distributions(), {}
    for file in shipped_files():
        nodes = list(ast.walk(ast.parse(file.read_text())))
        modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
        # A solver may also declare its own.
        own = names(re.findall(r'"(pip::[^"]+)"', file.read_text()))
        for module in {module.partition(".")[0] for module in modules} - sys.stdlib_module_names:
            if not (ROOT / module).is_dir() and not names(providers.get(module, [module, f"{module}-py"])) & (
                declared | own
            ):
                missing[module] = file.name
    assert not missing


@pytest.mark.parametrize("is_importable", [True, False])
def test_benchopt_install_collects_every_requirement(is_importable):
    with skip_import_ctx(not is_importable):
        collected = BENCHMARK.get_benchmark_objective().collect()[0]
    needed_by = {name: importlib.metadata.requires(name) for name in ("benchopt", "numba")}
    implied = names(line for lines in needed_by.values() for line in lines if "extra ==" not in line) | {"benchopt"}
    wanted = {line for line in listed() if not names([line]) <= implied}
    assert wanted <= {line.removeprefix("pip::") for line in collected} <= set(listed())


def test_code_compiled_for_a_type_that_is_gone_is_compiled_again(tmp_path):
    (tmp_path / "shared.py").write_text("from benchmark_utils.compiler.jit import jit\nfirst = jit(lambda t: t[0])\n")
    (tmp_path / "gone.py").write_text("import collections\nPair = collections.namedtuple('Pair', 'a b')\n")

    def first_of(imports, pair):
        code = f"import sys; sys.path.append({str(ROOT)!r}); import {imports}; print(shared.first({pair}))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)

    assert first_of("shared, gone", "gone.Pair(1, 2)") == "1\n"
    (tmp_path / "gone.py").unlink()
    assert first_of("shared", "(3, 4)") == "3\n"
