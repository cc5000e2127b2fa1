"""A stored job in the engine's terms: its plan, table and history. The caller has checked whose it is."""

import threading

from sqlalchemy import select

from foldwise.analysis.leaderboard import standings
from foldwise.execution.units import History, Outcome, Record, Unit
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import Plan
from foldwise.schemas.results import Candidate
from foldwise.search.step import Conclusion
from foldwise.store import Store
from foldwise.store.db.schema import FORMAT_VERSION, DatasetRow, JobRow, UnitRow
from foldwise.store.errors import Conflict, NotFound
from foldwise.store.files.artifacts import JobArtifacts
from foldwise.store.files.table_files import open_table

# A job's data holds its table's features in memory, so a process keeps only the last few that it used.
_MOST_KEPT = 3
_recent: dict[tuple[Store, str], JobData] = {}
_lock = threading.Lock()


def job_data_of(store: Store, job_id: str) -> JobData:
    """The job's plan and table."""
    with _lock:
        job_data = _recent.pop((store, job_id), None)
    if job_data is None:
        with store.database.read() as session:
            dataset = session.scalar(select(DatasetRow).join(JobRow).where(JobRow.id == job_id))
        if dataset is None:
            raise NotFound("job", job_id)
        job_data = JobData(plan_of(store, job_id), open_table(store, dataset))
    with _lock:
        _recent[store, job_id] = job_data
        while len(_recent) > _MOST_KEPT:
            del _recent[next(iter(_recent))]
    return job_data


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
    return Plan.model_validate_json(found.plan)


def history_of(store: Store, artifacts: JobArtifacts) -> History:
    """What the job's units have found so far."""
    return History(records=_records(store, artifacts.job_id), artifacts=artifacts)


def conclusion_of(store: Store, job_id: str) -> Conclusion | None:
    """None unless the job has succeeded."""
    with store.database.read() as session:
        stored = session.scalar(select(JobRow.conclusion).where(JobRow.id == job_id))
    return None if stored is None else Conclusion.model_validate_json(stored)


def leaderboard(store: Store, job_id: str) -> list[Candidate]:
    """The candidates, best first: the final standings, or those so far."""
    conclusion = conclusion_of(store, job_id)
    return conclusion.candidates if conclusion else standings(plan_of(store, job_id), _records(store, job_id))


def _records(store: Store, job_id: str) -> list[Record]:
    ended = UnitRow.status.in_(("done", "lost", "skipped"))
    query = select(UnitRow).where(UnitRow.job_id == job_id, UnitRow.kind == "work", ended).order_by(UnitRow.id)
    with store.database.read() as session:
        rows = session.scalars(query).all()
    return [Record(unit=Unit.model_validate_json(row.payload or ""), outcome=_outcome(row)) for row in rows]


def _outcome(row: UnitRow) -> Outcome:
    if row.status == "skipped":
        return Outcome(skipped=True)
    return Outcome(lost=row.reason) if row.status == "lost" else Outcome.model_validate_json(row.outcome or "")
