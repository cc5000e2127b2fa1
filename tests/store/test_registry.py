"""Model versions on both databases: in backups, checks and pruning, and under racing callers."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
from sqlalchemy import update

from foldwise.process.settings import Settings
from foldwise.schemas.models import AliasTarget
from foldwise.store import open_store
from foldwise.store.db.model_schema import AliasMoveRow, ServedRow, VersionRow
from foldwise.store.errors import Conflict, DamagedFile, NotFound
from foldwise.store.files import cleanup
from foldwise.store.files.backups import back_up, restore
from foldwise.store.files.verification import verify
from foldwise.store.idempotency import Origin
from foldwise.store.recovery import request_repair
from foldwise.store.registry import aliases, catalogue, lookup, promotion, versions
from tests.store.test_backups import contents, submit, work

ROW = [{"a": 1, "b": 2, "kind": "red"}]


@pytest.fixture
def add(store):
    job = submit(store)
    work(store)
    return lambda *_: versions.add_version(store, Origin("ann"), None, "price", job.id).version


def move(store, version, alias="live"):
    aliases.move_alias(store, "ann", None, "price", alias, AliasTarget(version=version))


def numbers(store):
    return [each.version for each in catalogue.get_model(store, "ann", "price").versions]


def predicted(store):
    return lookup.load_version(store, lookup.find_version(store, "ann", "price")).predict_records(ROW)[0].predictions


def test_versions_are_backed_up_and_verified_after_their_jobs_are_pruned(store, add, tmp_path):
    add(), add()
    move(store, 2)
    with store.database.write() as session:
        session.execute(update(VersionRow).values(created_at=time.time() + 60))
    assert cleanup.prune(store, 0) == {"jobs": 1, "datasets": 1}
    assert back_up(store, tmp_path / "backup").model_versions == 2
    with closing(open_store(Settings(data_dir=tmp_path / "restored"))) as restored:
        restore(restored, tmp_path / "backup")
        assert (contents(restored), predicted(restored)) == (contents(store), predicted(store))

    key = lookup.find_version(store, "ann", "price").model_key
    (store.blobs.folder / key).write_bytes(b"rot")
    assert (verify(store).checked, verify(store).damaged) == (6, [key])
    assert isinstance(request_repair(store, key), DamagedFile)


def test_pruning_takes_only_versions_that_nothing_has_named_or_called_lately(store, add):
    named, idle, called, rolled_back = (add() for _ in range(4))
    move(store, idle, "old")
    move(store, named, "old")
    with store.database.write() as session:
        for row in VersionRow, AliasMoveRow:
            session.execute(update(row).values(created_at=time.time() - 10 * 86_400))
        day, version = time.strftime("%Y-%m-%d", time.gmtime()), lookup.find_version(store, "ann", "price", called)
        session.add(ServedRow(version_id=version.id, day=day, counts="{}"))
    move(store, rolled_back)
    move(store, named)
    assert cleanup.prune(store, 5) == {"models": 1}
    assert numbers(store) == [named, called, rolled_back]


def test_racing_callers_get_a_number_each_and_no_alias_loses_its_version(store, add):
    def move_or_delete(turn):
        with suppress(Conflict, NotFound):
            number = 2 + turn // 2
            move(store, number) if turn % 2 else catalogue.delete_version(store, "ann", "price", number)

    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(add, range(5))) == [1, 2, 3, 4, 5]
        list(threads.map(move_or_delete, range(8)))
    assert lookup.find_version(store, "ann", "price").number in numbers(store)
    moves = aliases.alias_history(store, "ann", "price", 99).items
    assert [each.previous_version for each in moves] == [*(each.version for each in moves[1:]), None]
    assert verify(store).damaged == []


@pytest.mark.parametrize(
    ("difference", "low", "high", "passes"),
    [(-1, -9, 7, True), (1, -2, 4, True), (1, -4, 6, False), (1, 0.5, 1.5, False), (-1, None, None, False)],
    ids=["lower", "as good", "perhaps much worse", "a little worse for sure", "no interval"],
)
def test_a_higher_error_passes_only_as_chance_within_the_margin(difference, low, high, passes):
    errors = {"first_error": 100 + difference, "second_error": 100, "difference": difference, "low": low, "high": high}
    result = SimpleNamespace(against_earlier=SimpleNamespace(rows=50, metric="mse", **errors))
    assert promotion.judge(SimpleNamespace(result=result, notices=[]), [])[0] == passes
