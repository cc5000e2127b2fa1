import pytest


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """Examples write their files where they are run."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
