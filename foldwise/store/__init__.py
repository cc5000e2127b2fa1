"""All lasting state. The database is the truth, storage holds immutable files, and the broker only wakes workers."""

from dataclasses import dataclass

from foldwise.process.settings import Settings
from foldwise.store.db.database import Database
from foldwise.store.files.blobs import Blobs
from foldwise.store.queue.broker import Broker


@dataclass(frozen=True, eq=False)
class Store:
    """One process's connections. None of them survives a fork, so a child opens its own."""

    settings: Settings
    database: Database
    blobs: Blobs
    broker: Broker

    def __reduce__(self) -> tuple[object, ...]:
        return open_store, (self.settings,)

    def close(self) -> None:
        self.database.close()
        self.broker.close()


def open_store(settings: Settings) -> Store:
    """A store, of which nothing connects until it is used."""
    return Store(settings, Database(settings), Blobs(settings), Broker(settings))
