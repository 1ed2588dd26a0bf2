"""ProxSVRG, EFsignProx and what they are built on, in one process."""

import dataclasses
import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso

from benchmark_utils.distributed.failure import portable, raise_if_failure
from benchmark_utils.stochastic.network import Hub, count_bits, detached
from benchmark_utils.stochastic.node import Agreement, Node
from benchmark_utils.stochastic.steps import Steps
from tests.helpers import final, iterates, make_solver, optimum, pose, trace

NAMES = ["ProxSVRG", "EFsignProx"]
ROWS, UNKNOWNS, REG = 120, 10, 0.2


@pytest.fixture(scope="module")
def data():
    generator = np.random.default_rng(1)
    A = generator.normal(size=(ROWS, UNKNOWNS))
    return A, A[:, :4] @ [2, -1, 1, 3] + generator.normal(size=ROWS)


def lasso(A, y, reg=REG):
    """`‖A x - y‖² / 2n + reg ‖x‖₁`, as a kernel of one tap on each column."""
    problem = pose(
        "simulated", loss="squared", penalty="l1", n_signals=1, n_samples=ROWS, n_channels=UNKNOWNS, taps=1, reg=reg
    )
    design = dataclasses.replace(problem.design, signals=np.ascontiguousarray(A.T[None]))
    return dataclasses.replace(problem, design=design, loss=type(problem.loss)(y[None].copy()))


def block_gradient(data, x, k, count):
    A, y = (np.split(part, count)[k] for part in data)
    return A.T @ (A @ x - y) / len(y)


def soft(v, threshold):
    return np.sign(v) * np.maximum(np.abs(v) - threshold, 0)


def draws(solver, count, batch):
    generator = solver.random_generator()
    while True:
        yield generator.permutation(count)[:batch]


@pytest.mark.parametrize(("parameters", "batch", "inner"), [({}, 1, 10), ({"batch": 2, "inner": 3}, 2, 3)])
def test_prox_svrg_follows_xiao_and_zhang(data, parameters, batch, inner):
    solver, step = make_solver("ProxSVRG", lasso(*data), blocks=5, step=0.1, **parameters), 0.1
    snapshot, drawn, expected = np.zeros(UNKNOWNS), draws(solver, 5, batch), []
    for _ in range(3):
        x, full = snapshot, block_gradient(data, snapshot, 0, 1)
        for blocks in itertools.islice(drawn, inner):
            changes = [block_gradient(data, x, k, 5) - block_gradient(data, snapshot, k, 5) for k in blocks]
            x = soft(x - step * (np.mean(changes, axis=0) + full), step * REG)
            expected.append(x)
        snapshot = np.mean(expected[-inner:], axis=0)
    assert_allclose([result["x"] for result in trace(solver, 3 * inner)], expected, atol=1e-12)


@pytest.mark.parametrize("batch", [4, 3])
def test_ef_signprox_follows_double_squeeze(data, batch):
    def compressed(v):
        return np.sign(v) * np.linalg.norm(v) / np.linalg.norm(np.sign(v))

    solver, step = make_solver("EFsignProx", lasso(*data), blocks=4, batch=batch, step=0.1), 0.1
    x, errors, server_error = np.zeros(UNKNOWNS), np.zeros((4, UNKNOWNS)), 0
    for result, blocks in zip(trace(solver, 30), draws(solver, 4, batch), strict=False):
        v = np.array([block_gradient(data, x, k, 4) for k in blocks]) + errors[blocks]
        sent = np.array([compressed(row) for row in v])
        w = sent.mean(axis=0) + server_error
        errors[blocks], server_error = v - sent, w - compressed(w)
        x = soft(x - step * compressed(w), step * REG)
        assert_allclose(result["x"], x, atol=1e-11)


@pytest.mark.parametrize(("name", "rounds", "tolerance"), [("ProxSVRG", 2000, 1e-10), ("EFsignProx", 20_000, 0.03)])
def test_the_defaults_find_the_lasso(data, name, rounds, tolerance):
    expected = Lasso(REG, fit_intercept=False, tol=1e-14).fit(*data).coef_
    assert 0 < np.count_nonzero(expected) < UNKNOWNS
    assert_allclose(final(name, lasso(*data), rounds), expected, atol=tolerance)


@pytest.mark.parametrize(("name", "level"), [("ProxSVRG", 1e-8), ("EFsignProx", 3e-3)])
@pytest.mark.parametrize(
    ("dataset", "parameters"),
    [
        ("phase_retrieval", {"size": 10, "ratio": 4, "operator": "coded_diffraction"}),
        # Every direction is as steep as the steepest, which is where delayed corrections overshoot.
        ("simulated", {"loss": "squared", "n_samples": 300, "correlation": 0, "taps": 100}),
    ],
)
def test_the_defaults_approach_the_reference(dataset, parameters, name, level):
    problem = pose(dataset, **parameters)
    f = problem.prepare()
    best = f.value(optimum(problem))
    assert f.value(final(name, problem, 1500)) - best < level * (f.value(problem.x0) - best)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("inputs", "targets"), [(1e-8, 1), (1e8, 1e-4), (1, 1e8)])
def test_default_steps_follow_the_units_even_past_a_block_of_silence(data, name, inputs, targets):
    A, y = data[0] * (np.arange(ROWS) < 90)[:, None], data[1]
    rescaled = lasso(A * inputs, y * targets, REG * inputs * targets)
    expected = final(name, lasso(A, y), 40)
    assert np.linalg.norm(expected) > 1
    assert_allclose(final(name, rescaled, 40) * inputs / targets, expected, atol=1e-7)


@pytest.mark.parametrize("precision", [32, 64])
def test_bits_and_passes_have_their_closed_forms(data, precision):
    t, options = np.arange(1, 12), {"blocks": 5, "batch": 2, "step": 0.1, "precision": precision}
    signs = trace(make_solver("EFsignProx", lasso(*data), **options), 11)
    assert_array_equal([result["bits"] for result in signs], t * (2 + 5) * (16 + precision))
    assert_allclose([result["passes"] for result in signs], t * 2 * 2 / 5)

    floats, stages = trace(make_solver("ProxSVRG", lasso(*data), inner=4, **options), 11), np.ceil(t / 4)
    assert_array_equal([result["bits"] for result in floats], (t * (2 + 5) + stages * (5 + 5)) * UNKNOWNS * precision)
    assert_allclose([result["passes"] for result in floats], t * 2 * 2 / 5 + stages * 2)


@pytest.mark.parametrize("name", NAMES)
def test_choosing_a_step_costs_passes(data, name):
    chosen, given = (trace(make_solver(name, lasso(*data), step=step), 1)[0]["passes"] for step in (None, 0.1))
    # Eight Lanczos steps, each a product with the Hessian.
    assert chosen - given == pytest.approx(16)


@pytest.mark.parametrize("name", NAMES)
def test_a_second_run_starts_afresh(data, name):
    solver = make_solver(name, lasso(*data))
    trace(solver, 3)
    assert_array_equal([result["x"] for result in trace(solver, 5)], iterates(name, lasso(*data), 5))


LEAVES = arrays.arrays(st.sampled_from(["?", "u1", "i4", "f2", "f4", "f8", "c16"]), arrays.array_shapes(min_dims=0))


@given(st.lists(LEAVES, max_size=4))
def test_a_message_arrives_as_a_copy_and_costs_its_bytes(parts):
    number, copies = received = detached((1.5, tuple(part.T for part in parts)))
    assert number == 1.5
    assert count_bits(received) == 64 + 8 * sum(len(part.tobytes()) for part in parts)
    for copy, part in zip(copies, parts, strict=True):
        assert_array_equal(copy, part.T, strict=True)
        assert not np.shares_memory(copy, part)


def test_an_exchange_refuses_what_it_cannot_count_or_find(data):
    problem = lasso(*data)
    node = Node(Agreement(2, 2, Steps(1.0), 0), problem, {k: problem.block(k, 2) for k in range(2)}, Hub(2))
    for message in (None, {"scale": 1.0}, "text"):
        with pytest.raises(TypeError, match="A message is an array"):
            node.exchange([0], lambda k, message=message: message, sum)
    for block in (-1, 2):
        with pytest.raises(IndexError, match="numbered from 0 to 1"):
            node.exchange([block], float, sum)
    assert node.network.bits == 0


def test_a_rank_that_runs_out_of_memory_says_so():
    with pytest.raises(MemoryError) as caught:
        np.empty(2**58)
    with pytest.raises(MemoryError, match="Unable to allocate"):
        raise_if_failure(pickle.loads(pickle.dumps(portable(caught.value, 1))))
