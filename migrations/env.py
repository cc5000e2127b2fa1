"""Alembic's entry point. `foldwise migrate` hands it a connection, inside the transaction that holds the lock."""

from alembic import context

from foldwise.store.db.model_schema import ModelRow

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=ModelRow.metadata,
    render_as_batch=True,
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations()
