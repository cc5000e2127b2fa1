"""Reading all of storage, to find what is lost or damaged before a caller does."""

from contextlib import suppress
from dataclasses import dataclass

from foldwise.store import Store
from foldwise.store.errors import storage_errors
from foldwise.store.files.blobs import KINDS
from foldwise.store.files.checksums import CheckedFile
from foldwise.store.files.inventory import all_keys, damaged_among


@dataclass(frozen=True)
class Verification:
    checked: int
    damaged: list[str]
    dropped_copies: int


def verify(store: Store) -> Verification:
    """Safe beside a running service. It changes nothing but this host's cache, whose bad copies it drops."""
    keys = list(all_keys(store.database))
    damaged = damaged_among(store, keys)
    # Files go after their rows, so one that is still named was not just deleted.
    named = set(all_keys(store.database)) if damaged else set()
    return Verification(len(keys), [key for key in damaged if key in named], _drop_bad_copies(store))


def _drop_bad_copies(store: Store) -> int:
    dropped = 0
    for path in [path for kind in KINDS for path in store.blobs.cache.folder.glob(f"{kind}/*/*")]:
        with storage_errors(), suppress(FileNotFoundError):
            if not (file := CheckedFile(path)).matches_its_name():
                file.discard()
                dropped += 1
    return dropped
