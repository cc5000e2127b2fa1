import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from foldwise.store.db.migrate import migrate, require_migrated
from foldwise.store.db.schema import Base
from foldwise.store.errors import Conflict


def test_migrations_match_the_declared_schema_and_can_be_repeated(store):
    migrate(store.database)
    require_migrated(store.database)
    with store.database.read() as session:
        context = MigrationContext.configure(session.connection(), opts={"compare_server_default": True})
        assert compare_metadata(context, Base.metadata) == []


@pytest.mark.parametrize(
    ("change", "remedy"),
    [("UPDATE alembic_version SET version_num = '9999'", "later Foldwise"), ("DELETE FROM alembic_version", "migrate")],
)
def test_a_database_at_another_schema_is_refused(store, change, remedy):
    with store.database.write() as session:
        session.execute(text(change))
    with pytest.raises(Conflict, match=remedy):
        require_migrated(store.database)
