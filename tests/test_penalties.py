import itertools
import math

import numpy as np
import pytest
import scipy.optimize
import skimage.restoration
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from benchmark_utils.axes import CHANNEL, SPACE, TAP, Axis
from benchmark_utils.compiler.arrays import as_vector
from benchmark_utils.data.arrays import checked
from benchmark_utils.penalties.base import Accuracy
from benchmark_utils.penalties.catalogue import PENALTIES, make_penalty
from benchmark_utils.penalties.total_variation import HUBER_WIDTH
from benchmark_utils.penalties.tv_prox import mobility_of, tv_prox

# Each has a shape, its axes, and whether it is complex.
GRIDS = {
    "signal": ((9,), (SPACE,), False),
    "picture": ((3, 4), (SPACE, SPACE), False),
    "kernel": ((2, 2, 4), (CHANNEL, CHANNEL, TAP), False),
    "volume": ((2, 3, 3), (Axis("space", 2.5), SPACE, SPACE), False),
    "colours": ((3, 2, 3), (SPACE, SPACE, CHANNEL), False),
    "complex": ((2, 4), (SPACE, SPACE), True),
}


def make(name, image, axes=None):
    return make_penalty(name, np.shape(image), as_vector(image).size, {"axes": axes})


def prox(name, image, weight, axes=None, slack=0.0, calls=30):
    """Return the prox, with the dual that certifies it."""
    penalty, v = make(name, image, axes), as_vector(image)
    dual = np.zeros(penalty.dual_size)
    for _ in range(calls):
        result = penalty.prox(v, weight, Accuracy(v, slack, 2000), dual)
    return shaped(result, image), dual


def shaped(x, like):
    return x.view(complex if np.iscomplexobj(like) else float).reshape(np.shape(like))


def draw(rng, shape, is_complex):
    return rng.normal(size=shape) + (1j * rng.normal(size=shape) if is_complex else 0)


def linked(u, axes):
    """The axes that have differences, last first."""
    spatial = [i for i, axis in enumerate(axes) if axis != CHANNEL]
    return [i for i in spatial[::-1] if u.shape[i] > 1] or spatial[-1:]


def differences(u, axes):
    finest = min(axes[i].spacing for i in linked(u, axes))
    return np.stack([np.diff(u, axis=i, append=u.take([-1], i)) * finest / axes[i].spacing for i in linked(u, axes)])


def lengths(name, d, axes):
    together = (*[0] * (name == "tv_iso"), *[-1] * (axes[-1] == CHANNEL))
    return np.sqrt(np.sum(abs(d) ** 2, axis=together, keepdims=True))


def link_costs(name, u, axes):
    d = lengths(name, differences(u, axes), axes)
    return np.where(d < HUBER_WIDTH, d**2 / (2 * HUBER_WIDTH), d - HUBER_WIDTH / 2) if name == "huber_tv" else d


def test_small_cases():
    assert_allclose(prox("tv", [[0, 1]], 0.1)[0], [[0.1, 0.9]])
    assert_array_equal(prox("tv", [[0, 1]], 0.0)[0], [[0, 1]])
    assert_allclose(prox("tv", [[0, 1]], 1e50)[0], [[0.5, 0.5]])
    cross = np.array([[0.0, 1], [1, 0]])
    assert make("tv", cross).value(cross.ravel()) == 4
    assert make("tv_iso", cross).value(cross.ravel()) == pytest.approx(2 + math.sqrt(2))
    bright = checked(np.array([[255, 0]], np.uint8))
    assert make("tv", bright).value(bright.ravel()) == 255


def duality_gap(name, v, weight, axes, u, stored, mobility=1.0):
    """Computed from scratch, for any dual within the unit ball."""
    size, order, parts = stored.size - 1, linked(v, axes), make(name, v, axes).grid.channels
    values = stored[:size] if stored[size] else stored[:size].view(np.float32)[:size].astype(float)
    pixels = as_vector(v).size // len(parts)
    p = values.reshape(len(order), len(parts), -1)[..., -16 * math.ceil(pixels / 16) :][..., :pixels]
    p = np.stack([shaped(row.T.ravel(), v) for row in p])
    p = p / np.maximum(lengths(name, p, axes), 1)
    assert not any(row.take(-1, i).any() for row, i in zip(p, order, strict=True))
    finest = min(axes[i].spacing for i in order)
    pull = sum(np.diff(row, axis=i, prepend=0) * finest / axes[i].spacing for row, i in zip(p, order, strict=True))
    dual = -weight * np.vdot(v, pull).real - 0.5 * np.sum(mobility * abs(weight * pull) ** 2)
    dual -= (name == "huber_tv") * 0.5 * weight * HUBER_WIDTH * np.sum(abs(p) ** 2)
    primal = 0.5 * np.sum(abs(u - v) ** 2 / mobility) + weight * link_costs(name, u, axes).sum()
    return (primal - dual) / (primal + 1e-9 * np.sum(abs(v) ** 2))


@pytest.mark.parametrize("name", ["tv", "tv_iso", "huber_tv"])
@pytest.mark.parametrize("grid", GRIDS)
@given(st.lists(st.integers(2, 7), min_size=3, max_size=3), st.floats(-3, 1), st.sampled_from([1e-9, 1.0, 1e9]))
def test_tv_prox_is_certified_by_its_duality_gap(name, grid, sides, exponent, scale):
    _, axes, is_complex = GRIDS[grid]
    shape = (*sides[:2], 3) if grid == "colours" else sides[: len(axes)]
    v, weight = scale * draw(np.random.default_rng(sum(sides)), shape, is_complex), scale * 10**exponent
    assert make(name, v, axes).value(v) == pytest.approx(link_costs(name, v, axes).sum())
    assert abs(duality_gap(name, v, weight, axes, *prox(name, v, weight, axes))) < 1e-7


@pytest.mark.parametrize("shape", [(1,), (1, 1), (5, 1), (1, 6), (3, 1, 4)])
def test_axes_of_one_entry_change_nothing(rng, shape):
    v = rng.normal(size=shape)
    assert_array_equal(prox("tv_iso", v, 0.2)[0].ravel(), prox("tv_iso", np.atleast_1d(v.squeeze()), 0.2)[0].ravel())


@pytest.mark.parametrize("name", ["tv", "tv_iso"])
@pytest.mark.parametrize("shape", [(401, 333), (70, 33, 51)])
def test_a_large_prox_meets_the_accuracy_asked_for(rng, name, shape):
    v, axes = rng.normal(size=shape), (SPACE,) * len(shape)
    assert 0 <= duality_gap(name, v, 0.3, axes, *prox(name, v, 0.3, slack=1e-4, calls=1)) < 2e-4


@pytest.mark.parametrize("name", ["tv", "tv_iso", "huber_tv"])
def test_a_prox_with_a_step_for_each_pixel(rng, name):
    v, mobility, axes = draw(rng, (7, 9), True), 10 ** rng.uniform(-2, 0, (7, 9)), (SPACE, SPACE)
    penalty, flat = make(name, v), as_vector(v)
    dual, steps = np.zeros(penalty.dual_size), mobility_of(penalty.grid, mobility.ravel())
    for _ in range(30):
        u = tv_prox(penalty.grid, flat, 2.0, -math.inf, steps, Accuracy(flat, 0.0, 2000), dual)
    assert abs(duality_gap(name, v, 2.0, axes, shaped(u, v), dual, mobility)) < 1e-7


def test_a_volume_is_denoised_as_scikit_image_does(rng):
    v = rng.normal(size=(5, 6, 7))
    theirs = skimage.restoration.denoise_tv_chambolle(v, 0.3, eps=0, max_num_iter=3000)
    assert_allclose(prox("tv_iso", v, 0.3)[0], theirs, atol=2e-3)


@pytest.mark.parametrize("grid", GRIDS)
def test_the_split_form_and_the_derivatives_on_any_grid(rng, grid):
    shape, axes, is_complex = GRIDS[grid]
    x, v = (0.02 * as_vector(draw(rng, shape, is_complex)) for _ in range(2))
    penalty = make("huber_tv", shaped(x, draw(rng, shape, is_complex)), axes)
    K = np.array([penalty.K(unit) for unit in np.eye(x.size)]).T
    assert_allclose(penalty.K_adjoint(u := rng.normal(size=len(K))), u @ K)
    assert np.linalg.norm(K, 2) <= penalty.K_norm() * (1 + 1e-12)
    assert_allclose(penalty.gradient(x), scipy.optimize.approx_fprime(x, penalty.value, 1e-9), atol=1e-5)
    change = (penalty.gradient(x + 1e-7 * v) - penalty.gradient(x - 1e-7 * v)) / 2e-7
    assert_allclose(penalty.curve(x, v), change, atol=1e-6)


def component_cost(name, u, axes, k):
    """The penalty's `k`th component, from its definition."""
    if name == "l1_l2":
        return 2 * np.linalg.norm(u.ravel(), 2 if k else 1)
    if name in ("l1", "l2", "elastic_net"):
        ratio = {"l1": 1, "l2": 0, "elastic_net": 0.5}[name]
        return ratio * np.abs(u).sum() + (1 - ratio) / 2 * np.sum(u**2)
    costs = link_costs(name, u, axes)
    indices = np.indices(costs.shape[1:])[linked(u, axes)]
    if name == "tv_iso":
        colours = sum((d + 1) * index for d, index in enumerate(indices)) % (len(indices) + 1)
        return (len(indices) + 1) * costs[0][colours == k].sum()
    return 2 * len(indices) * costs[k // 2][indices[k // 2] % 2 == k % 2].sum()


def assert_minimises(cost, u, rng):
    """No better point nearby, at any scale, nor one that Powell's search finds."""
    probes = rng.normal(size=(600, u.size)) * (rng.random((600, u.size)) < 0.4) * np.geomspace(1e-6, 1, 600)[:, None]
    assert min(cost(u + probe) for probe in probes) >= cost(u) - 1e-13
    assert scipy.optimize.minimize(cost, u + 0.01, method="Powell").fun >= cost(u) - 1e-12


@pytest.mark.parametrize(
    ("name", "grid", "weight"),
    [
        *itertools.product(PENALTIES, ["picture"], [0.02, 0.3, 5.0]),
        *itertools.product(["tv_iso", "huber_tv"], ["kernel", "volume", "colours", "complex"], [0.1]),
    ],
)
def test_components_average_to_the_penalty_and_have_exact_proxes(rng, name, grid, weight):
    shape, axes, is_complex = GRIDS[grid]
    v = draw(rng, shape, is_complex)
    penalty, flat = make(name, v, axes), as_vector(v)
    costs = [component_cost(name, v, axes, k) for k in range(penalty.components)]
    assert np.mean(costs) == pytest.approx(penalty.value(flat))
    for k in range(penalty.components):

        def cost(u, k=k):
            return 0.5 * np.sum((u - flat) ** 2) + weight * component_cost(name, shaped(u, v), axes, k)

        assert_minimises(cost, penalty.component_prox(flat, weight, k), rng)


@pytest.mark.parametrize("weight", [0.1, 0.6, 9.0])
@pytest.mark.parametrize("name", ["l2", "l1", "l1_l2"])
def test_norm_proxes_by_brute_force(rng, name, weight):
    v = 2 * rng.normal(size=5)
    penalty = make(name, v)
    assert_minimises(lambda u: 0.5 * np.sum((u - v) ** 2) + weight * penalty.value(u), prox(name, v, weight)[0], rng)
