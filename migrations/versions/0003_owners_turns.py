"""Turns by owner, cursors that count only an owner's own rows, and the solvers' fall-backs."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_LISTED = ("datasets", "jobs", "evaluations")


def upgrade() -> None:
    op.create_table(
        "owner_turns",
        sa.Column("owner", sa.Text, sa.ForeignKey("owners.name"), primary_key=True),
        sa.Column("turn", sa.Double, nullable=False, index=True),
    )
    op.add_column("jobs", sa.Column("in_queue", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("jobs", sa.Column("fallbacks", sa.BigInteger, nullable=False, server_default="0"))
    op.execute(
        "UPDATE jobs SET in_queue = TRUE WHERE id IN (SELECT job_id FROM units WHERE status IN ('waiting', 'running'))"
    )
    op.execute("INSERT INTO owner_turns SELECT DISTINCT owner, 0 FROM jobs WHERE in_queue")
    op.create_index("ix_jobs_owner_in_queue_turn_seq", "jobs", ["owner", "in_queue", "turn", "seq"])

    # Old rows keep their numbers, so a cursor from before the upgrade still holds.
    op.add_column("owners", sa.Column("last_position", sa.BigInteger, nullable=False, server_default="0"))
    for table in _LISTED:
        op.add_column(table, sa.Column("position", sa.BigInteger, nullable=False, server_default="0"))
        op.execute(f"UPDATE {table} SET position = seq")
        highest = f"(SELECT max(seq) FROM {table} WHERE owner = owners.name)"
        op.execute(f"UPDATE owners SET last_position = {highest} WHERE last_position < {highest}")
    for table in "datasets", "jobs":
        op.drop_index(f"ix_{table}_owner_seq")
        op.create_index(f"ix_{table}_owner_position", table, ["owner", "position"])
