"""Reading all of storage, to find what is lost or damaged before a caller does."""

from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import select

from foldwise.store import Store
from foldwise.store.db.schema import DiscardRow
from foldwise.store.errors import storage_errors
from foldwise.store.files.blobs import KINDS
from foldwise.store.files.checksums import CheckedFile
from foldwise.store.files.inventory import all_keys, damaged_among, known_prefixes


@dataclass(frozen=True)
class Verification:
    checked: int
    damaged: list[str]
    dropped_copies: int
    unknown: list[str]
    """The folders of which the database has no record, as after it was put back to an earlier day."""


def verify(store: Store) -> Verification:
    """Check every stored file, also beside a running service. Only this host's cache changes: bad copies go."""
    keys = list(all_keys(store.database))
    damaged = damaged_among(store, keys)
    # Files go after their rows, so one that is still named was not just deleted.
    named = set(all_keys(store.database)) if damaged else set()
    return Verification(len(keys), [key for key in damaged if key in named], _drop_bad_copies(store), _unknown(store))


def _unknown(store: Store) -> list[str]:
    """Records are read before and after the rows, since a folder passes from the one to the other in both ways."""

    def discarded() -> set[str]:
        with store.database.read() as session:
            return set(session.scalars(select(DiscardRow.prefix)))

    return sorted(store.blobs.prefixes() - discarded() - known_prefixes(store.database) - discarded())


def _drop_bad_copies(store: Store) -> int:
    dropped = 0
    for path in [path for kind in KINDS for path in store.blobs.cache.folder.glob(f"{kind}/*/*")]:
        with storage_errors(), suppress(FileNotFoundError):
            if not (file := CheckedFile(path)).matches_its_name():
                file.discard()
                dropped += 1
    return dropped
