from contextlib import ExitStack

import httpx
import pytest
from fastapi.testclient import TestClient
from foldwise.app.main import create_app

from foldwise.process.settings import Settings
from foldwise.store.db.migrate import migrate
from tests.app.calls import succeed, table


@pytest.fixture(scope="session")
def http(service_url):
    with httpx.Client(base_url=service_url, timeout=90) as client:
        yield client


@pytest.fixture(scope="session")
def ridge_job(http):
    """A job that has succeeded on `table(seed=0)`. Tests only read it."""
    return succeed(http, frame=table(seed=0))


@pytest.fixture
def make_api(tmp_path):
    """The real app with any settings, in this process and with no worker."""
    with ExitStack() as opened:

        def make(access="none", **settings):
            app = create_app(Settings(**{"data_dir": tmp_path, **settings}), access)
            migrate(app.state.store.database)
            return opened.enter_context(TestClient(app, base_url="http://127.0.0.1"))

        yield make
