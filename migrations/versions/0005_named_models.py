"""The tie to a storage, the record of what to delete from it, columns for lists, and named models."""

import json
import secrets

import sqlalchemy as sa
from alembic import op

from foldwise.store.db.listing_columns import folded, job_listing_columns

revision = "0005"
down_revision = "0004"

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_FOLDED = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _tie_storage()
    op.add_column("jobs", sa.Column("given_spec", sa.Text))
    op.execute("UPDATE units SET kind = 'schedule' WHERE kind = 'step'")
    _add_listing_columns()
    _add_models()


def _tie_storage() -> None:
    service = op.create_table(
        "service",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("storage", sa.Text),
        sa.Column("revision", sa.Text, nullable=False),
    )
    op.bulk_insert(service, [{"id": secrets.token_hex(12), "revision": ""}])
    op.create_table(
        "discards",
        sa.Column("prefix", sa.Text, primary_key=True),
        sa.Column("due_at", sa.Double, nullable=False, index=True),
        sa.Column("emptied", sa.Boolean, nullable=False),
    )


def _add_listing_columns() -> None:
    op.add_column("datasets", sa.Column("folded_name", _FOLDED, nullable=False, server_default=""))
    for column in "folded_name", "folded_text", "metric":
        op.add_column("jobs", sa.Column(column, _FOLDED, nullable=False, server_default=""))
    op.add_column("jobs", sa.Column("e_out", sa.Double))

    connection = op.get_bind()
    datasets, jobs = (sa.Table(name, sa.MetaData(), autoload_with=connection) for name in ("datasets", "jobs"))
    for seq, name in connection.execute(sa.select(datasets.c.seq, datasets.c.name)).all():
        connection.execute(datasets.update().where(datasets.c.seq == seq).values(folded_name=folded(json.loads(name))))
    # One at a time, since all results together may not fit in memory.
    for seq in connection.scalars(sa.select(jobs.c.seq)).all():
        spec, result = connection.execute(sa.select(jobs.c.spec, jobs.c.result).where(jobs.c.seq == seq)).one()
        connection.execute(jobs.update().where(jobs.c.seq == seq).values(job_listing_columns(spec, result)))


def _add_models() -> None:
    _create_owned_table(
        "models",
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("last_version", sa.BigInteger, nullable=False, server_default="0"),
        sa.UniqueConstraint("owner", "name"),
        sa.Index("ix_models_owner_position", "owner", "position"),
    )
    _create_owned_table(
        "model_versions",
        sa.Column("id", sa.Text, nullable=False, unique=True),
        _part_of("model_id", "models", nullable=False),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("job_id", sa.Text, nullable=False, index=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("details", "card", "model_key", "training_key")),
        sa.Column("rows_key", sa.Text, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("model_id", "number"),
        sa.UniqueConstraint("owner", "idempotency_key"),
    )
    op.create_table(
        "model_aliases",
        _part_of("model_id", "models", primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("version_id", sa.Text, sa.ForeignKey("model_versions.id"), nullable=False, index=True),
    )
    _create_owned_table(
        "alias_moves",
        _part_of("model_id", "models", nullable=False),
        sa.Column("alias", sa.Text, nullable=False),
        sa.Column("from_version", sa.BigInteger),
        sa.Column("to_version", sa.BigInteger),
        sa.Column("key_id", sa.Text),
        sa.Column("reason", sa.Text),
        sa.Index("ix_alias_moves_model_id_position", "model_id", "position"),
    )
    op.create_table(
        "retrainings",
        _part_of("job_id", "jobs", primary_key=True),
        _part_of("model_id", "models", nullable=False, index=True),
        sa.Column("alias", sa.Text, nullable=False),
        sa.Column("key_id", sa.Text),
        sa.Column("decision", sa.Text),
    )
    op.create_table(
        "served_counts",
        sa.Column("seq", _SERIAL, primary_key=True),
        _part_of("version_id", "model_versions", nullable=False),
        sa.Column("day", sa.Text, nullable=False),
        sa.Column("counts", sa.Text, nullable=False),
        sa.UniqueConstraint("version_id", "day"),
        sqlite_autoincrement=True,
    )


def _part_of(column: str, table: str, **options: bool) -> sa.Column[str]:
    return sa.Column(column, sa.Text, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)  # type: ignore[arg-type]


def _create_owned_table(name: str, *more: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("seq", _SERIAL, primary_key=True),
        sa.Column("owner", sa.Text, sa.ForeignKey("owners.name"), nullable=False),
        sa.Column("position", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("format_version", sa.BigInteger, nullable=False),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("request_hash", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
        *more,
        sqlite_autoincrement=True,
    )
