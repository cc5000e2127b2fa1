"""Uses counted by rows, and where a repeated job came from. Existing contents are sampled when first needed."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("contents", sa.Column("row_sample", sa.Text))
    op.add_column("contents", sa.Column("parent", sa.Text))
    op.add_column("jobs", sa.Column("rerun", sa.Text))
