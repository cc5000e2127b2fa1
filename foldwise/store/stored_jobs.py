"""A stored job in the engine's terms: its plan, table and history. The caller has checked whose it is."""

import threading
from functools import lru_cache

from sqlalchemy import func, select

from foldwise.analysis.comparisons import FinishedJob
from foldwise.analysis.conclusion import Conclusion
from foldwise.analysis.leaderboard import standings
from foldwise.execution.proposals import RoundLog
from foldwise.execution.units import Clock, History, Outcome, Record, Unit
from foldwise.model.recipe import ModelRecipe
from foldwise.numerics.arrays import Floats
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import Plan
from foldwise.schemas.results import Candidate
from foldwise.store import Store
from foldwise.store.db.schema import FORMAT_VERSION, DatasetRow, JobRow, Now, UnitRow
from foldwise.store.errors import Conflict, NotFound, Unavailable
from foldwise.store.files.artifacts import JobArrayCache, JobArtifacts
from foldwise.store.files.checksums import CheckedFile
from foldwise.store.files.table_files import open_table_and_file
from foldwise.store.large_work import MOST_JSON_BYTES, MOST_NUMBERS, leave_api_if, may_leave_api
from foldwise.store.queue.heartbeats import live_processes
from foldwise.store.queue.leases import STOPPED

# A job's data holds its table's features in memory, so a process keeps only the last few that it used.
_MOST_KEPT = 3
_recent: dict[tuple[Store, str], tuple[JobData, CheckedFile]] = {}
_lock = threading.Lock()


def job_data_of(store: Store, job_id: str) -> JobData:
    """The job's plan and table."""
    with _lock:
        kept = _recent.pop((store, job_id), None)
    if kept is None or not kept[1].is_unchanged():
        with store.database.read() as session:
            dataset = session.scalar(select(DatasetRow).join(JobRow).where(JobRow.id == job_id))
        if dataset is None:
            raise NotFound("job", job_id)
        table, file = open_table_and_file(store, dataset)
        kept = JobData(plan_of(store, job_id), table), file
        if vectors := kept[0].text_vectors:
            vectors.share_through(JobArrayCache.of(store, job_id))
    with _lock:
        _recent[store, job_id] = kept
        while len(_recent) > _MOST_KEPT:
            del _recent[next(iter(_recent))]
    return kept[0]


def require_unchanged(store: Store, artifacts: JobArtifacts) -> None:
    """Raise `Unavailable` if a file was written to while the job's unit read it, since its result may be wrong."""
    kept = _recent.get((store, artifacts.job_id))
    if (kept and not kept[1].is_unchanged()) or not artifacts.are_unchanged():
        _fold_errors.cache_clear()
        raise Unavailable("storage")


def forget_job_data(store: Store, job_id: str) -> None:
    """Give its memory back."""
    with _lock:
        _recent.pop((store, job_id), None)


def plan_of(store: Store, job_id: str) -> Plan:
    with store.database.read() as session:
        found = session.execute(select(JobRow.plan, JobRow.format_version).where(JobRow.id == job_id)).first()
    if found is None:
        raise NotFound("job", job_id)
    if found.format_version > FORMAT_VERSION:
        raise Conflict(f"{job_id} was stored by a later Foldwise. Upgrade this installation.")
    leave_api_if(len(found.plan) > MOST_JSON_BYTES)
    plan = Plan.model_validate_json(found.plan)
    shape = plan.shape
    listed_rows = shape.held * plan.prediction_format.width + (0 if shape.complement else shape.train)
    leave_api_if(shape.splits * (listed_rows + len(plan.candidates)) > MOST_NUMBERS)
    return plan


def history_of(store: Store, job_id: str, artifacts: JobArtifacts | None = None) -> History:
    """The history of what the job has decided and found so far."""
    artifacts = artifacts or JobArtifacts(store, job_id)
    ended = UnitRow.status.in_(("done", "lost", "skipped"))
    units = select(UnitRow.kind, UnitRow.status, UnitRow.payload, UnitRow.outcome, UnitRow.reason)
    with store.database.read() as session:
        if may_leave_api():
            stored = func.sum(func.length(UnitRow.payload) + func.coalesce(func.length(UnitRow.outcome), 0))
            leave_api_if((session.scalar(select(stored).where(UnitRow.job_id == job_id)) or 0) > 4 * MOST_JSON_BYTES)
        rows = session.execute(units.where(UnitRow.job_id == job_id, ended).order_by(UnitRow.id)).all()
    records = [
        Record(Unit.model_validate_json(row.payload), _outcome(row.status, row.outcome, row.reason))
        for row in rows
        if row.kind == "work"
    ]
    rounds = [RoundLog.model_validate_json(row.outcome) for row in rows if row.kind == "schedule" and row.outcome]
    return History(records, artifacts, rounds, _clock(store, job_id), _fold_errors(store, job_id))


def conclusion_of(store: Store, job_id: str) -> Conclusion | None:
    """The job's conclusion, or None unless it has succeeded."""
    with store.database.read() as session:
        stored = session.scalar(select(JobRow.conclusion).where(JobRow.id == job_id))
    leave_api_if(len(stored or "") > MOST_JSON_BYTES)
    return None if stored is None else Conclusion.model_validate_json(stored)


def recipe_of(store: Store, job_id: str) -> ModelRecipe:
    """The recipe of a job that is known to have succeeded."""
    return _known_conclusion(store, job_id).recipe


def finished_job(store: Store, job_id: str) -> FinishedJob:
    """The data, history and conclusion of a job that is known to have succeeded."""
    conclusion = _known_conclusion(store, job_id)
    return FinishedJob(job_data_of(store, job_id), history_of(store, job_id), conclusion)


def _known_conclusion(store: Store, job_id: str) -> Conclusion:
    if (conclusion := conclusion_of(store, job_id)) is None:
        raise NotFound("job", job_id)
    return conclusion


def leaderboard(store: Store, job_id: str) -> list[Candidate]:
    """The candidates, best first: the final standings, or those so far."""
    if conclusion := conclusion_of(store, job_id):
        return conclusion.candidates
    return standings(plan_of(store, job_id), history_of(store, job_id))


def _outcome(status: str, stored: str | None, reason: str | None) -> Outcome:
    if status == "skipped":
        return Outcome(skipped=True)
    return Outcome(lost=reason) if status == "lost" else Outcome.model_validate_json(stored or "")


def _clock(store: Store, job_id: str) -> Clock:
    """A job's time so far, and its share of the workers, which is equal among running jobs."""
    running = select(func.count()).where(JobRow.status == "running")
    with store.database.read() as session:
        job = session.execute(select(Now() - JobRow.started_at, JobRow.time_budget).where(JobRow.id == job_id)).first()
        jobs = session.scalar(running) or 1
    elapsed, deadline = job or (None, None)
    return Clock(elapsed or 0, max(1, live_processes(store.database) // jobs), stopped=deadline == STOPPED)


@lru_cache(maxsize=_MOST_KEPT)
def _fold_errors(store: Store, job_id: str) -> dict[tuple[str, int], Floats]:
    return {}
