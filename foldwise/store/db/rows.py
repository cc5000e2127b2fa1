"""Finding an owner's rows, one at a time or by the page."""

import re
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Row, Select, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from foldwise.store.db.schema import FORMAT_VERSION, Base, Creation, DatasetRow, JobRow, Now
from foldwise.store.errors import Conflict, NotFound
from foldwise.store.large_work import MOST_JSON_BYTES, leave_api_if

Addressed = TypeVar("Addressed", DatasetRow, JobRow)
Listed = TypeVar("Listed", bound=Creation)


def new_id(kind: str) -> str:
    """An ID that says what it names, and cannot be guessed."""
    return f"{kind}_{secrets.token_hex(12)}"


def is_id(text: str) -> bool:
    """Whether text has the form of an ID. Other text names nothing, and a database may not even take it."""
    return re.fullmatch(r"[a-z]+_[0-9a-f]{24}|sample_[a-z_]{1,30}", text) is not None


def owned(session: Session, kind: type[Addressed], owner: str, row_id: str, *, lock: bool = False) -> Addressed:
    """The one way from a caller's ID to a row, so that no route can forget the owner."""
    query = select(kind).where(kind.id == row_id, kind.owner == owner)
    row = session.scalar(query.with_for_update(of=kind) if lock else query) if is_id(row_id) else None
    if row is None:
        raise NotFound("job" if kind is JobRow else "dataset", row_id)
    if row.format_version > FORMAT_VERSION:
        raise Conflict(f"{row_id} was stored by a later Foldwise. Upgrade this installation.")
    return row


def newest_first(
    session: Session, kind: type[Listed], owner: str, limit: int, cursor: int | None, *filters: ColumnElement[bool]
) -> tuple[Sequence[Listed], str | None]:
    """A page of rows and the next cursor. Rows that come or go meanwhile shift nothing."""
    query = select(kind).where(kind.owner == owner, *filters).order_by(kind.position.desc()).limit(limit + 1)
    rows = [row for (row,) in page_rows(session, query if cursor is None else query.where(kind.position < cursor))]
    return rows[:limit], str(rows[limit - 1].position) if len(rows) > limit else None


def page_rows(session: Session, query: Select[*tuple[Any, ...]]) -> list[Row[*tuple[Any, ...]]]:
    """The rows of a page. Each may hold megabytes of JSON, so they are fetched a few at a time, and weighed."""
    rows, size = [], 0
    with session.execute(query.execution_options(yield_per=4)) as result:
        for row in result:
            values = [value for part in row for value in (vars(part).values() if isinstance(part, Base) else [part])]
            size += sum(len(value) for value in values if isinstance(value, str))
            leave_api_if(size > 2 * MOST_JSON_BYTES)
            rows.append(row)
    return rows


def insert_unless_present(session: Session, kind: type[Base], **values: object) -> None:
    """Add a row, unless it is there or a racing transaction adds it."""
    insert = sqlite.insert if session.get_bind().dialect.name == "sqlite" else postgresql.insert
    session.execute(insert(kind).values(**values).on_conflict_do_nothing())


def now(session: Session) -> float:
    """The time by the database's clock."""
    return session.scalars(select(Now())).one()


def moment(seconds: float) -> datetime:
    """A stored time."""
    return datetime.fromtimestamp(round(seconds, 3), UTC)
