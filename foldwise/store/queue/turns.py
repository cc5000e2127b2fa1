"""Whose work comes next: the owner who has been served least, and then that owner's least served job.

A turn is a place in the queue: where its front stood on joining, plus the seconds of work had since. Every query
walks an index in the order of turns and stops at the first hit, so its cost does not grow with the queue.
"""

import math

from sqlalchemy import ColumnElement, Select, and_, exists, select, update
from sqlalchemy.orm import Session

from foldwise.store.db.rows import insert_unless_present
from foldwise.store.db.schema import JobRow, Now, OwnerTurnRow, UnitRow

# What a unit costs a turn at the least, so that free units cannot hold the front of the queue.
_LEAST_CHARGE = 0.02
# How far behind the front one joins. Without it, a steady stream of newcomers would hold the front still.
_JOB_OFFSET, _OWNER_OFFSET = 0.25, 0.05


def is_claimable(most_seconds: float = math.inf) -> ColumnElement[bool]:
    """The condition that a unit is waiting, due, and expected to take no longer than that."""
    due = and_(UnitRow.status == "waiting", UnitRow.due_at <= Now())
    return due if most_seconds == math.inf else and_(due, UnitRow.seconds <= most_seconds)


def next_job(most_seconds: float = math.inf) -> Select[JobRow]:
    """The job whose turn it is."""
    owner = _first_owner(most_seconds).with_only_columns(OwnerTurnRow.owner).correlate(None).scalar_subquery()
    return _first_job(JobRow.owner == owner, most_seconds)


def enqueue(session: Session, job: JobRow, kind: str, payload: str | None = None) -> None:
    """Give a job that is new or locked a unit. One that was idle joins the queue just behind its front."""
    if not job.in_queue:
        ours = and_(JobRow.owner == job.owner, JobRow.in_queue)
        last = session.scalar(select(JobRow.turn).where(ours).order_by(JobRow.turn.desc()).limit(1))
        front = session.scalar(_first_job(JobRow.owner == job.owner).with_only_columns(JobRow.turn))
        if last is None:
            _owner_joins(session, job.owner)
        job.turn, job.in_queue = (front or last or 0) + _JOB_OFFSET, True
    session.add(UnitRow(job_id=job.id, kind=kind, payload=payload))


def charge(session: Session, job: JobRow, seconds: float, in_place_of: float | None = None) -> None:
    """Move a locked job and its owner back: by a unit's estimate, and later by what it really took in its place."""
    more = max(seconds, _LEAST_CHARGE) - (0 if in_place_of is None else max(in_place_of, _LEAST_CHARGE))
    job.turn += more
    session.execute(update(OwnerTurnRow).where(OwnerTurnRow.owner == job.owner).values(turn=OwnerTurnRow.turn + more))


def _owner_joins(session: Session, owner: str) -> None:
    turn = OwnerTurnRow.turn
    is_busy = exists().where(JobRow.owner == OwnerTurnRow.owner, JobRow.in_queue)
    front = session.scalar(_first_owner().with_only_columns(turn))
    if front is None:
        front = session.scalar(select(turn).where(is_busy).order_by(turn.desc()).limit(1)) or 0
    insert_unless_present(session, OwnerTurnRow, owner=owner, turn=0)
    session.execute(update(OwnerTurnRow).where(OwnerTurnRow.owner == owner).values(turn=front + _OWNER_OFFSET))


def _first_owner(most_seconds: float = math.inf) -> Select[OwnerTurnRow]:
    job = _first_job(JobRow.owner == OwnerTurnRow.owner, most_seconds).with_only_columns(JobRow.seq)
    has_work = job.correlate(OwnerTurnRow).scalar_subquery().is_not(None)
    return select(OwnerTurnRow).where(has_work).order_by(OwnerTurnRow.turn).limit(1)


def _first_job(whose: ColumnElement[bool], most_seconds: float = math.inf) -> Select[JobRow]:
    # Not EXISTS, which Postgres may turn into a join over every waiting unit.
    unit = select(UnitRow.id).where(UnitRow.job_id == JobRow.id, is_claimable(most_seconds)).limit(1)
    has_work = unit.correlate(JobRow).scalar_subquery().is_not(None)
    return select(JobRow).where(whose, JobRow.in_queue, has_work).order_by(JobRow.turn, JobRow.seq).limit(1)
