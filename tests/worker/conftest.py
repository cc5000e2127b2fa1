import pytest
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain
from sqlalchemy import update

from foldwise.store.db.schema import UnitRow
from foldwise.store.queue import leases
from tests.app.conftest import make_api  # noqa: F401


@pytest.fixture
def api(make_api):  # noqa: F811
    return make_api()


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
