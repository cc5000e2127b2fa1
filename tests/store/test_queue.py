"""The queue on both real databases. Units are opaque to it, so these jobs hold no real work."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select, update

from foldwise.execution.units import Outcome
from foldwise.process.settings import Settings
from foldwise.store import open_store
from foldwise.store.db.migrate import migrate
from foldwise.store.db.rows import new_id, newest_first
from foldwise.store.db.schema import DatasetRow, JobRow, UnitRow
from foldwise.store.owners import lock_owner
from foldwise.store.queue import leases, outcomes, turns


def add_job(store, units, seconds=1.0, skippable=False, kind="work", owner="ann", **columns):
    job_id, dataset_id = new_id("job"), new_id("dataset")
    with store.database.write() as session:
        lock_owner(session, owner)
        session.add(DatasetRow(id=dataset_id, owner=owner, name="", content_hash="", profile="", table_key="", bytes=0))
        session.flush()
        blank = {"spec": "", "plan": "", "notices": "", "prior_candidates": 0}
        session.add(row := JobRow(id=job_id, owner=owner, dataset_id=dataset_id, **blank, **columns))
        session.flush()
        for _ in range(units):
            turns.enqueue(session, row, kind)
        session.execute(update(UnitRow).where(UnitRow.job_id == job_id).values(seconds=seconds, skippable=skippable))
    return job_id


def finish(store, claim):
    with leases.holding(store, claim.lease) as held:
        if held:
            session, job, unit = held
            unit.status = "done"
            if unit.kind == "work":
                leases.record_progress_and_schedule(session, job, 1)
    return held is not None


def units(store):
    with store.database.read() as session:
        return Counter((unit.kind, unit.status) for unit in session.scalars(select(UnitRow)))


def job(store, job_id):
    with store.database.read() as session:
        return session.scalar(select(JobRow).where(JobRow.id == job_id))


def let_leases_run_out(store):
    with store.database.write() as session:
        session.execute(update(UnitRow).values(due_at=0))


def test_racing_workers_finish_each_unit_once_and_each_round_leads_to_one_step(store):
    job_ids = [add_job(store, 12) for _ in range(3)]

    def drain(_):
        finished = []
        while claim := leases.claim(store):
            assert finish(store, claim)
            finished.append(claim.lease.unit_id)
        return finished

    with ThreadPoolExecutor(4) as threads:
        finished = [unit for each in threads.map(drain, range(4)) for unit in each]
    assert len(finished) == len(set(finished)) == 39
    assert units(store) == {("work", "done"): 36, ("schedule", "done"): 3}
    assert [job(store, job_id).done for job_id in job_ids] == [12, 12, 12]


def test_a_stale_lease_cannot_finish_a_unit_that_another_has_claimed(store):
    job_id = add_job(store, 1)
    stale = leases.claim(store)
    assert leases.claim(store) is None
    let_leases_run_out(store)
    leases.expire_leases(store)
    fresh = leases.claim(store)
    assert fresh.lease.unit_id == stale.lease.unit_id
    assert leases.still_valid(store, [stale.lease, fresh.lease]) == {fresh.lease}
    assert (finish(store, stale), finish(store, fresh), finish(store, fresh)) == (False, True, False)
    assert job(store, job_id).done == 1


def test_a_renewed_lease_does_not_expire(store):
    add_job(store, 1)
    claim = leases.claim(store)
    let_leases_run_out(store)
    leases.renew(store, claim.lease)
    leases.expire_leases(store)
    assert finish(store, claim)


def test_a_unit_is_lost_after_too_many_crashes_but_never_for_being_handed_back(make_store):
    store = make_store(max_attempts=2)
    add_job(store, 1)
    for _ in range(3):
        leases.hand_back(store, leases.claim(store).lease)
    leases.report_crash(store, leases.claim(store).lease)
    assert units(store) == {("work", "waiting"): 1}
    leases.report_crash(store, leases.claim(store).lease)
    assert units(store) == {("work", "lost"): 1, ("schedule", "waiting"): 1}


def test_a_step_that_keeps_killing_its_process_fails_its_job(make_store):
    store = make_store(max_attempts=1)
    job_id = add_job(store, 1, kind="schedule")
    leases.report_crash(store, leases.claim(store).lease)
    assert job(store, job_id).status == "failed"
    assert "process died" in job(store, job_id).error


def test_a_small_job_passes_a_large_one_and_a_late_large_one_takes_turns(store):
    large = add_job(store, 40)
    for _ in range(10):
        finish(store, leases.claim(store))
    small, late = add_job(store, 3, seconds=0.05), add_job(store, 40)
    order = [leases.claim(store).job_id for _ in range(15)]
    assert order[:5].count(small) == 3
    assert order.count(large) == order.count(late) == 6


def test_a_stream_of_new_jobs_does_not_starve_an_old_one(store):
    old = add_job(store, 5)
    order = []
    add_job(store, 1, seconds=0, kind="schedule")
    for _ in range(20):
        add_job(store, 1, seconds=0, kind="schedule")
        order.append(leases.claim(store).job_id)
    assert order.count(old) >= 2


def test_owners_share_the_workers_however_many_jobs_each_has(store):
    for _ in range(30):
        add_job(store, 2)
    finish(store, leases.claim(store))
    bobs = add_job(store, 20, owner="bob")
    order = [leases.claim(store).job_id for _ in range(10)]
    assert bobs in order[:2]
    assert order.count(bobs) == 5


def test_a_stream_of_new_owners_does_not_starve_an_old_one(store):
    old, order = add_job(store, 5, seconds=0), []
    for number in range(20):
        add_job(store, 1, seconds=0, kind="schedule", owner=f"new-{number}")
        order.append(leases.claim(store).job_id)
    assert order.count(old) >= 2


def test_a_process_for_short_work_passes_over_long_units(store):
    add_job(store, 2, seconds=100)
    short = add_job(store, 1, seconds=1, owner="bob")
    claim = leases.claim(store, most_seconds=2)
    assert claim.job_id == short
    leases.correct_estimate(store, claim.lease, 60)
    leases.hand_back(store, claim.lease)
    assert leases.claim(store, most_seconds=2) is None


def test_a_claim_does_the_same_work_in_a_queue_ten_times_as_long(tmp_path):
    def steps_of_a_claim(jobs):
        with closing(open_store(Settings(data_dir=tmp_path / str(jobs)))) as store:
            migrate(store.database)
            for _ in range(jobs):
                add_job(store, 2)
            steps = []
            with store.database.engine.connect() as connection:
                connection.connection.set_progress_handler(lambda: steps.append(1), 1)
            leases.claim(store)
            return len(steps)

    assert steps_of_a_claim(60) == pytest.approx(steps_of_a_claim(6), rel=0.1)


def test_a_cursor_tells_nothing_of_other_owners(store):
    def cursor(owner):
        with store.database.read() as session:
            return newest_first(session, JobRow, owner, 1, None)[1]

    for owner in "ann", "ann", "bob", "cy", "cy", "cy", "bob":
        add_job(store, 1, owner=owner)
    assert cursor("ann") == cursor("bob")


def test_no_skippable_unit_follows_one_that_ends_after_the_deadline(store):
    add_job(store, 3, skippable=True, time_budget=10, status="running", started_at=0)
    outcomes.finish_unit(store, leases.claim(store).lease, Outcome(), bytes_saved=0, seconds=1)
    assert units(store) == {("work", "done"): 1, ("work", "skipped"): 2, ("schedule", "waiting"): 1}


def test_a_spent_time_budget_skips_only_what_may_be_skipped(store):
    add_job(store, 3, skippable=True, time_budget=10, status="running", started_at=0)
    add_job(store, 1, skippable=False, time_budget=10, status="running", started_at=0)
    add_job(store, 1, skippable=True, time_budget=10)
    running = leases.claim(store)
    leases.enforce_time_budgets(store)
    assert units(store) == {("work", "skipped"): 3, ("schedule", "waiting"): 1, ("work", "waiting"): 2}
    assert not finish(store, running)
