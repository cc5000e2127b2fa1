"""The tables of named models. Whoever changes a model, its versions or its aliases locks its owner's row first."""

from typing import Annotated

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from foldwise.store.db.schema import NO_REUSE, AnyText, Base, Count, Creation, OfJob, Serial

OfModel = Annotated[str, mapped_column(ForeignKey("models.id", ondelete="CASCADE"))]


class ModelRow(Creation, Base):
    __tablename__ = "models"
    __table_args__ = (UniqueConstraint("owner", "name"), Index(None, "owner", "position"), NO_REUSE)

    id: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    # The number of a deleted version is not given out again.
    last_version: Mapped[Count]


class VersionRow(Creation, Base):
    """A version of a model. Neither the row nor its files ever change."""

    __tablename__ = "model_versions"
    __table_args__ = (UniqueConstraint("model_id", "number"), UniqueConstraint("owner", "idempotency_key"), NO_REUSE)

    id: Mapped[str] = mapped_column(unique=True)
    model_id: Mapped[OfModel]
    number: Mapped[int]
    # No foreign key: the version outlives its job.
    job_id: Mapped[str] = mapped_column(index=True)
    # Its errors, and where it came from.
    details: Mapped[str]
    card: Mapped[str] = mapped_column(deferred=True)
    model_key: Mapped[str]
    # The spec, and the summaries of the training table.
    training_key: Mapped[str]
    # The hashes by which its training rows are known again.
    rows_key: Mapped[str]
    bytes: Mapped[int]


class AliasRow(Base):
    __tablename__ = "model_aliases"

    model_id: Mapped[OfModel] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    # This foreign key is what keeps a version from being deleted while an alias names it.
    version_id: Mapped[str] = mapped_column(ForeignKey("model_versions.id"), index=True)


class AliasMoveRow(Creation, Base):
    """A change of an alias. It names versions by number, since it outlives them."""

    __tablename__ = "alias_moves"
    __table_args__ = (Index(None, "model_id", "position"), NO_REUSE)

    model_id: Mapped[OfModel]
    alias: Mapped[str]
    from_version: Mapped[int | None]
    to_version: Mapped[int | None]
    key_id: Mapped[str | None]
    reason: Mapped[str | None] = mapped_column(AnyText)


class RetrainingRow(Base):
    """A request that a job's model become a version, and take an alias unless it is worse."""

    __tablename__ = "retrainings"

    job_id: Mapped[OfJob] = mapped_column(primary_key=True)
    model_id: Mapped[OfModel] = mapped_column(index=True)
    alias: Mapped[str]
    key_id: Mapped[str | None]
    # Written in the transaction that adds the version and moves the alias.
    decision: Mapped[str | None]


class ServedRow(Base):
    """What a version served on one day, as counts."""

    __tablename__ = "served_counts"
    __table_args__ = (UniqueConstraint("version_id", "day"), NO_REUSE)

    seq: Mapped[Serial]
    version_id: Mapped[str] = mapped_column(ForeignKey("model_versions.id", ondelete="CASCADE"))
    # In UTC, as ISO 8601 writes it.
    day: Mapped[str]
    counts: Mapped[str]
