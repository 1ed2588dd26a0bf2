"""Loading the command line's datasets and solvers by name, for use from Python."""

import ast
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchopt.utils.dynamic_modules import _load_class_from_module
from benchopt.utils.parametrized_name_mixin import _extract_options, product_param
from benchopt.utils.run_context import RunContext

from benchmark_utils import refuse_other_benchmarks
from benchmark_utils.adapter.parameters import INTEGER, Checked, parse
from benchmark_utils.adapter.plain import adopt
from benchmark_utils.adapter.preflight import refuse_namesakes
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.jit import ROOT
from benchmark_utils.compiler.sources import file_hash
from benchmark_utils.data.user_code import forget_files
from benchmark_utils.driver.clock import Sample
from benchmark_utils.driver.monitor import Goal, Outcome, run_to_optimum
from benchmark_utils.driver.run import run
from benchmark_utils.errors import BadInput
from benchmark_utils.problem import Problem


class Unsuitable(BadInput):
    """The solver would skip this problem."""

    def __init__(self, solver: Any, reason: str | None) -> None:
        super().__init__(f"{solver} does not suit this problem: {reason}.")
        self.reason = reason


def run_default(problem: Problem, goal: Goal) -> tuple[str, Outcome]:
    """The fastest solver may spend as many passes as a sure one would, and then gives way to it."""
    name = problem.design.default_solver(problem)
    resort, passes = problem.design.last_resort(problem, name) or (None, None)
    first = run_to_optimum(make_solver(name, problem), goal._replace(limits={"passes": passes}))
    if not resort or first.status == "converged":
        return name, first
    if (left := goal.budget - first.samples[-1].seconds) <= 0:
        return name, first._replace(status="budget")
    second = run_to_optimum(make_solver(resort, problem), goal._replace(budget=left))
    if second.status != "converged" and (f := problem.private_ledger().prepare()).value(first.x) < f.value(second.x):
        return name, first._replace(status="budget" if second.status == "budget" else "stalled")
    return resort, second


def run_solver(
    solver: str, problem: Problem, callback: Callable[[Sample], bool], seed: int = 0, **options: Any
) -> None:
    """Run a solver while `callback` returns true for each sample. The options are those of `driver.run.run`."""
    run(make_solver(solver, problem, seed), callback, **options)


def load_dataset(dataset: str, /, seed: int = 0, repetition: int = 0, **parameters: Any) -> dict[str, Any]:
    """What the dataset gives the objective: its `problem`, and perhaps the `truth`."""
    forget_files()
    return _build("Dataset", dataset, parameters, seed, repetition)._get_data()


def make_solver(solver: str, problem: Problem, /, seed: int = 0, **parameters: Any) -> IterativeSolver:
    """A solver that is ready to run, or `Unsuitable`."""
    built = _build("Solver", solver, parameters, seed, 0)
    ready = adopt(built)
    ready._run_context = built._run_context
    skips, reason = ready.skip(problem)
    if skips:
        raise Unsuitable(ready, reason)
    ready.set_objective(problem)
    return ready


def _build(kind: str, text: Any, parameters: dict[str, Any], seed: int, repetition: int) -> Any:
    if not isinstance(text, str | Path):
        raise BadInput(f"Name the {kind.lower()} with a string; got {type(text).__name__}.")
    name, unnamed, named = _options(str(text))
    cls = _load(kind, Path(name).resolve() if name.endswith(".py") else _file_named(kind, name))
    known = list(next(product_param(cls.parameters)))
    if unnamed and (len(unnamed), len(known)) == (1, 1):
        named = {known[0]: unnamed[0]}
    elif unnamed or any(isinstance(value, list | tuple) for value in named.values()):
        raise BadInput(f"{text}: give each parameter one value, as name=value.")
    if unknown := [key for key in named | parameters if key not in known]:
        raise BadInput(f"{cls.name}: unknown parameter {unknown[0]!r}. It has {', '.join(known) or 'none'}.")
    instance = cls.get_instance(**named | parameters)
    names = dict.fromkeys(("objective_name", "dataset_name", "solver_name"), cls.name)
    instance._run_context = RunContext(
        base_seed=str(parse("solve", "seed", INTEGER, seed)), repetition=repetition, **names
    )
    if isinstance(instance, Checked):
        instance.check()
    return instance


@functools.cache
def _options(text: str) -> tuple[str, list[Any], dict[str, Any]]:
    return _extract_options(text)


@functools.cache
def _load(kind: str, file: Path) -> Any:
    """Load a class under the module name that the command line gives it, so that both share its compiled code."""
    if not file.is_file():
        raise BadInput(f"{file}: no such file.")
    refuse_other_benchmarks()
    cls = _load_class_from_module(ROOT, file, kind)
    if failure := getattr(cls, "_exc", None):
        raise BadInput(f"{file} cannot be loaded: {failure!r}") from failure
    cls._file_hash = file_hash(file)
    return cls


@functools.cache
def _file_named(kind: str, name: str) -> Path:
    files = sorted((ROOT / f"{kind.lower()}s").glob("[!.]*.py"))
    names = {file: _name_in(file, kind) for file in files if not file.name.startswith("template_")}
    found = [(known, file) for file, known in names.items() if known.lower() == name.lower()]
    if not found:
        raise BadInput(f"Unknown {kind.lower()} {name!r}. Use one of {', '.join(sorted(names.values()))}.")
    refuse_namesakes(kind.lower(), found)
    return found[0][1]


@functools.cache
def _name_in(file: Path, kind: str) -> str:
    """Read a class's name without importing its file, which may take seconds or fail."""
    try:
        classes = [node for node in ast.parse(file.read_bytes()).body if getattr(node, "name", None) == kind]
    except SyntaxError:
        return file.stem
    for statement in (statement for node in classes for statement in getattr(node, "body", ())):
        match statement:
            case ast.Assign([ast.Name("name")], ast.Constant(str(name))):
                return name
    return _load_class_from_module(ROOT, file, kind).name
