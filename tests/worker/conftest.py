import pytest
from fastapi.testclient import TestClient
from foldwise.app.main import create_app
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain
from sqlalchemy import update

from foldwise.settings import Settings
from foldwise.store.db.migrate import migrate
from foldwise.store.db.schema import UnitRow
from foldwise.store.queue import leases


@pytest.fixture
def api(tmp_path):
    app = create_app(Settings(data_dir=tmp_path), "none")
    migrate(app.state.store.database)
    with TestClient(app) as client:
        yield client


@pytest.fixture
def work(api, tmp_path, monkeypatch):
    """Runs all that can be claimed, or only so many units."""
    store, slot, claim = api.app.state.store, Slot(tmp_path), leases.claim

    def run(most=1_000):
        turns = iter(range(most))
        with store.database.write() as session:
            session.execute(update(UnitRow).where(UnitRow.status == "waiting").values(due_at=0))
        monkeypatch.setattr(leases, "claim", lambda *given: None if next(turns, None) is None else claim(*given))
        drain(store, slot)

    return run
