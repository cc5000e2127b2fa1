"""The tables. Values are kept as JSON text, which holds every digit and character on both databases.

Times are seconds since 1970 by the database's clock, so that hosts need not agree on the time.
"""

import json
from typing import Annotated, Any

from sqlalchemy import (
    BigInteger,
    Connection,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
    event,
    false,
    text,
    update,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship, validates
from sqlalchemy.sql.functions import FunctionElement

from foldwise.store.db.listing_columns import folded, job_listing_columns

# The layout of a row's JSON and of the files under its prefix.
FORMAT_VERSION = 1
UNENDED = ("queued", "running")
# Never reused, so that a stale lease cannot meet a newer row.
NO_REUSE = {"sqlite_autoincrement": True}


class Now(FunctionElement[float]):
    """The database's clock."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(element: Now, compiler: Any, **options: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgres_now(element: Now, compiler: Any, **options: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


class AnyText(TypeDecorator[str]):
    """Text that a caller had a hand in, kept as a JSON string because Postgres refuses NUL."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else str(json.loads(value))


Serial = Annotated[int, mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)]
Created = Annotated[float, mapped_column(default=Now())]
Count = Annotated[int, mapped_column(default=0, server_default="0")]
# Sorted by code point on both databases.
Folded = Annotated[
    str, mapped_column(Text().with_variant(Text(collation="C"), "postgresql"), server_default=text("''"))
]
Owned = Annotated[str, mapped_column(ForeignKey("owners.name"))]
OfJob = Annotated[str, mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {str: Text, int: BigInteger, float: Double}


class Creation:
    """A row that a request made, with what it takes to recognise a retry of that request."""

    seq: Mapped[Serial]
    owner: Mapped[Owned]
    # Its number among its owner's rows. Cursors hold this, since `seq` would tell how much others have made.
    position: Mapped[Count]
    format_version: Mapped[int] = mapped_column(default=FORMAT_VERSION)
    idempotency_key: Mapped[str | None]
    request_hash: Mapped[str | None]
    created_at: Mapped[Created]


class ServiceRow(Base):
    """The one row that is about the whole database."""

    __tablename__ = "service"

    # The storage bears this as its mark. A backup's copy has another.
    id: Mapped[str] = mapped_column(primary_key=True)
    # The address of the storage that was last found to bear the mark.
    storage: Mapped[str | None]
    # Replaced whenever something changes that an API process may hold in memory.
    revision: Mapped[str]


class DiscardRow(Base):
    """A folder of stored files that is to be deleted. No file is deleted without such a row."""

    __tablename__ = "discards"

    prefix: Mapped[str] = mapped_column(primary_key=True)
    due_at: Mapped[Created] = mapped_column(index=True)
    # It is emptied twice, a day apart, since a process may still have been writing to it.
    emptied: Mapped[bool] = mapped_column(default=False)


class OwnerRow(Base):
    """An owner. Every creation locks this row, so that limits, counts and idempotency keys see no races."""

    __tablename__ = "owners"

    name: Mapped[str] = mapped_column(primary_key=True)
    webhook_secret: Mapped[str]
    last_position: Mapped[Count]


@event.listens_for(Creation, "before_insert", propagate=True)
def _take_position(mapper: object, connection: Connection, row: Creation) -> None:
    count = update(OwnerRow).where(OwnerRow.name == row.owner).values(last_position=OwnerRow.last_position + 1)
    row.position = connection.scalars(count.returning(OwnerRow.last_position)).one()


class OwnerTurnRow(Base):
    """An owner's place in the queue. It is locked after a job's row, and `OwnerRow` before one, so they are two."""

    __tablename__ = "owner_turns"

    owner: Mapped[Owned] = mapped_column(primary_key=True)
    turn: Mapped[float] = mapped_column(index=True)


class KeyRow(Base):
    __tablename__ = "api_keys"

    id: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[Owned]
    hash: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[Created]
    revoked_at: Mapped[float | None]


class SessionRow(Base):
    """A browser that signed in with a key."""

    __tablename__ = "sessions"

    hash: Mapped[str] = mapped_column(primary_key=True)
    key_id: Mapped[str] = mapped_column(ForeignKey("api_keys.id"))
    expires_at: Mapped[float]


class ContentRow(Base):
    """What an owner has done with a table's content. It outlives the datasets, so that no count can be reset."""

    __tablename__ = "contents"

    owner: Mapped[Owned] = mapped_column(primary_key=True)
    hash: Mapped[str] = mapped_column(primary_key=True)
    sealed: Mapped[bool]
    tests: Mapped[int]
    candidates: Mapped[int]
    # By these, its rows are known again in another table: hashes of some, and the content that it was split off.
    row_sample: Mapped[str | None] = mapped_column(deferred=True)
    parent: Mapped[str | None]


class DatasetRow(Creation, Base):
    __tablename__ = "datasets"
    __table_args__ = (UniqueConstraint("owner", "idempotency_key"), Index(None, "owner", "position"), NO_REUSE)

    id: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str] = mapped_column(AnyText)
    content_hash: Mapped[str]
    profile: Mapped[str]
    table_key: Mapped[str]
    # A part that was split off another dataset has no original.
    original_key: Mapped[str | None]
    original_name: Mapped[str | None] = mapped_column(AnyText)
    bytes: Mapped[int]
    folded_name: Mapped[Folded]

    @validates("name")
    def _keep_listed(self, column: str, name: str) -> str:
        self.folded_name = folded(name)
        return name


class JobRow(Creation, Base):
    """A job. Whoever changes its units locks this row first."""

    __tablename__ = "jobs"
    __table_args__ = (
        UniqueConstraint("owner", "idempotency_key"),
        Index(None, "owner", "position"),
        Index(None, "owner", "in_queue", "turn", "seq"),
        NO_REUSE,
    )

    id: Mapped[str] = mapped_column(unique=True)
    dataset_id: Mapped[str] = mapped_column(ForeignKey("datasets.id"), index=True)
    name: Mapped[str | None] = mapped_column(AnyText)
    status: Mapped[str] = mapped_column(default="queued", index=True)
    spec: Mapped[str]
    # Only the keys that its caller gave. Release 1 did not keep them.
    given_spec: Mapped[str | None] = mapped_column(deferred=True)
    plan: Mapped[str] = mapped_column(deferred=True)
    notices: Mapped[str]
    result: Mapped[str | None]
    conclusion: Mapped[str | None] = mapped_column(deferred=True)
    error: Mapped[str | None] = mapped_column(AnyText)
    prior_candidates: Mapped[int]
    rerun: Mapped[str | None]
    done: Mapped[int] = mapped_column(default=0)
    # The conclusion counts as one, so that `done` reaches `total` only at the end.
    total: Mapped[int] = mapped_column(default=1)
    # Whether it has units that have not ended, and its place among its owner's jobs that do.
    in_queue: Mapped[bool] = mapped_column(default=False, server_default=false())
    turn: Mapped[float] = mapped_column(default=0.0)
    # How often a solver raised, so that plain refitting did its work.
    fallbacks: Mapped[Count]
    time_budget: Mapped[float | None]
    webhook_url: Mapped[str | None]
    # It names the scikit-learn that made the model, and changes when that is rebuilt.
    model_key: Mapped[str | None]
    bytes: Mapped[int] = mapped_column(default=0)
    started_at: Mapped[float | None]
    ended_at: Mapped[float | None]
    # What lists search and sort by. These follow `spec` and `result`.
    folded_name: Mapped[Folded]
    folded_text: Mapped[Folded]
    metric: Mapped[Folded]
    e_out: Mapped[float | None]

    delivery: Mapped["DeliveryRow | None"] = relationship(lazy="joined", viewonly=True)

    @validates("spec", "result")
    def _keep_listed(self, column: str, document: str | None) -> str | None:
        stored = {"spec": self.spec, "result": self.result, column: document}
        for name, value in job_listing_columns(**stored).items():
            setattr(self, name, value)
        return document


class UnitRow(Base):
    """A piece of a job that is finished exactly once."""

    __tablename__ = "units"
    __table_args__ = (Index(None, "job_id", "status", "id"), Index(None, "status", "job_id"), NO_REUSE)

    id: Mapped[Serial]
    job_id: Mapped[OfJob]
    # `schedule` decides what comes next, and `work` is the engine's unit. A job that has ended gets follow-ups:
    # `rebuild` fits its model with today's libraries, `repair` computes lost files again, `reasons` measures
    # importances, and `promote` ends a retraining.
    kind: Mapped[str]
    # waiting → running → done, or else lost (with a reason), skipped or cancelled.
    status: Mapped[str] = mapped_column(default="waiting")
    payload: Mapped[str | None]
    outcome: Mapped[str | None]
    reason: Mapped[str | None] = mapped_column(AnyText)
    seconds: Mapped[float] = mapped_column(default=0.0)
    skippable: Mapped[bool] = mapped_column(default=False)
    # Rises with every claim, and only its latest holder may finish the unit. `crashes` counts those that died.
    attempt: Mapped[int] = mapped_column(default=0)
    crashes: Mapped[int] = mapped_column(default=0)
    # When a waiting unit may be claimed, or a running unit's lease runs out.
    due_at: Mapped[Created]


class EvaluationRow(Creation, Base):
    __tablename__ = "evaluations"
    __table_args__ = (UniqueConstraint("owner", "idempotency_key"), NO_REUSE)

    job_id: Mapped[OfJob] = mapped_column(index=True)
    # No foreign key: the record outlives the test set.
    dataset_id: Mapped[str]
    prior_uses: Mapped[int]
    evaluation: Mapped[str]


class DeliveryRow(Base):
    """A webhook, written in the transaction that ends its job."""

    __tablename__ = "deliveries"
    __table_args__ = (Index(None, "status", "due_at"),)

    job_id: Mapped[OfJob] = mapped_column(primary_key=True)
    status: Mapped[str] = mapped_column(default="pending")
    attempts: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]
    due_at: Mapped[Created]


class WorkerRow(Base):
    """A worker's heartbeat, for health checks and metrics. No job depends on it."""

    __tablename__ = "workers"

    host: Mapped[str] = mapped_column(primary_key=True)
    pid: Mapped[int] = mapped_column(primary_key=True)
    processes: Mapped[int]
    alive_until: Mapped[float]
