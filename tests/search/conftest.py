import pytest

from foldwise.search.strategies import registry


@pytest.fixture
def register(monkeypatch):
    """Adds a strategy to the registry for one test."""
    return lambda strategy: monkeypatch.setattr(registry, "STRATEGIES", [*registry.STRATEGIES, strategy])


@pytest.fixture
def only(monkeypatch):
    """Makes a strategy the only one, so that a test of the engine under `auto` does not depend on its portfolio."""
    return lambda strategy: monkeypatch.setattr(registry, "STRATEGIES", [strategy])
