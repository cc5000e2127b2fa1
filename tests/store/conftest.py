import secrets
from contextlib import ExitStack, closing

import psycopg
import pytest

from foldwise.process.settings import Settings
from foldwise.store import open_store
from foldwise.store.db.migrate import migrate
from tests.services import STACKS, postgres_server


@pytest.fixture(scope="session")
def postgres_url():
    with postgres_server() as server:
        yield server.url


@pytest.fixture(params=STACKS)
def make_store(request, tmp_path):
    """Opens stores with any settings on one migrated database, of each kind in turn."""
    database_url = None
    if request.param == "postgres":
        url, schema = request.getfixturevalue("postgres_url"), f"test_{secrets.token_hex(4)}"
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {schema}")
        database_url = f"{url}?options=-csearch_path%3D{schema}%20-csynchronous_commit%3Doff"
    with ExitStack() as opened:

        def make(**settings):
            settings = Settings(data_dir=tmp_path, database_url=database_url, **settings)
            return opened.enter_context(closing(open_store(settings)))

        migrate(make().database)
        yield make


@pytest.fixture
def store(make_store):
    return make_store()
