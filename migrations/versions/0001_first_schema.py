"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _owners()
    _datasets_and_jobs()
    _work()


def _owners() -> None:
    op.create_table("owners", sa.Column("name", sa.Text, primary_key=True), _required("webhook_secret", sa.Text))
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, sa.ForeignKey("owners.name"), nullable=False),
        _required("hash", sa.Text),
        _required("created_at", sa.Double),
        sa.Column("revoked_at", sa.Double),
        sa.UniqueConstraint("hash"),
    )
    op.create_table(
        "contents",
        sa.Column("owner", sa.Text, sa.ForeignKey("owners.name"), primary_key=True),
        sa.Column("hash", sa.Text, primary_key=True),
        _required("sealed", sa.Boolean),
        _required("tests", sa.BigInteger),
        _required("candidates", sa.BigInteger),
    )


def _datasets_and_jobs() -> None:
    _create_creations(
        "datasets",
        *(_required(name, sa.Text) for name in ("id", "name", "content_hash", "profile", "table_key")),
        sa.Column("original_key", sa.Text),
        sa.Column("original_name", sa.Text),
        _required("bytes", sa.BigInteger),
        sa.UniqueConstraint("id"),
        sa.Index("ix_datasets_owner_seq", "owner", "seq"),
    )
    _create_creations(
        "jobs",
        *(_required(name, sa.Text) for name in ("id", "status", "spec", "plan", "notices")),
        sa.Column("dataset_id", sa.Text, sa.ForeignKey("datasets.id"), nullable=False),
        *(sa.Column(name, sa.Text) for name in ("name", "result", "conclusion", "error", "webhook_url", "model_key")),
        *(_required(name, sa.BigInteger) for name in ("prior_candidates", "done", "total", "bytes")),
        _required("turn", sa.Double),
        *(sa.Column(name, sa.Double) for name in ("time_budget", "started_at", "ended_at")),
        sa.UniqueConstraint("id"),
        sa.Index("ix_jobs_owner_seq", "owner", "seq"),
        sa.Index("ix_jobs_dataset_id", "dataset_id"),
        sa.Index("ix_jobs_status", "status"),
    )
    _create_creations(
        "evaluations",
        _job_id(),
        _required("dataset_id", sa.Text),
        _required("prior_uses", sa.BigInteger),
        _required("evaluation", sa.Text),
        sa.Index("ix_evaluations_job_id", "job_id"),
    )


def _work() -> None:
    op.create_table(
        "units",
        _serial("id"),
        _job_id(),
        *(_required(name, sa.Text) for name in ("kind", "status")),
        *(sa.Column(name, sa.Text) for name in ("payload", "outcome", "reason")),
        *(_required(name, sa.Double) for name in ("seconds", "due_at")),
        *(_required(name, sa.BigInteger) for name in ("attempt", "crashes")),
        _required("skippable", sa.Boolean),
        sa.Index("ix_units_job_id_status_id", "job_id", "status", "id"),
        sa.Index("ix_units_status_job_id", "status", "job_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "deliveries",
        _job_id(primary_key=True),
        _required("status", sa.Text),
        _required("attempts", sa.BigInteger),
        sa.Column("error", sa.Text),
        _required("due_at", sa.Double),
        sa.Index("ix_deliveries_status_due_at", "status", "due_at"),
    )
    op.create_table(
        "workers",
        sa.Column("host", sa.Text, primary_key=True),
        sa.Column("pid", sa.BigInteger, primary_key=True),
        _required("processes", sa.BigInteger),
        _required("alive_until", sa.Double),
    )


def _create_creations(table: str, *parts: Any) -> None:
    op.create_table(
        table,
        _serial("seq"),
        sa.Column("owner", sa.Text, sa.ForeignKey("owners.name"), nullable=False),
        _required("format_version", sa.BigInteger),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("request_hash", sa.Text),
        _required("created_at", sa.Double),
        *parts,
        sa.UniqueConstraint("owner", "idempotency_key"),
        sqlite_autoincrement=True,
    )


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _serial(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)


def _job_id(primary_key: bool = False) -> sa.Column[str]:
    job = sa.ForeignKey("jobs.id", ondelete="CASCADE")
    return sa.Column("job_id", sa.Text, job, nullable=False, primary_key=primary_key)
