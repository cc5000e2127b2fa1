import pytest
from typer.testing import CliRunner

from foldwise.cli import app


@pytest.fixture(scope="session")
def foldwise():
    """Run a command in this process, and check its exit code."""

    def invoke(*arguments, code=0, **env):
        env = {"FOLDWISE_URL": None, "FOLDWISE_API_KEY": None, "FORCE_COLOR": None, **env}
        done = CliRunner().invoke(app, [str(each) for each in arguments], env=env, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done

    return invoke


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
