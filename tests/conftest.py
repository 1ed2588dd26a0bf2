import hypothesis
import numpy as np
import pytest

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def private_result_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHOPT_CACHE", str(tmp_path / "result-cache"))
