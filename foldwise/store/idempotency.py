"""Recognising the retry of a request that already made something."""

import hashlib
import json
from dataclasses import dataclass
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from foldwise.errors import InvalidInput
from foldwise.store.db.schema import Creation

Row = TypeVar("Row", bound=Creation)


@dataclass(frozen=True)
class Origin:
    """Who asks for a creation and, if they sent an idempotency key, the hashes of that and of the request."""

    owner: str
    key: str | None = None
    request_hash: str | None = None

    @classmethod
    def of(cls, owner: str, key: str | None, *request: object) -> "Origin":
        """The origin of a request. `request` is whatever decides the thing made, as JSON values."""
        return cls(owner) if key is None else cls(owner, _hash(key), _hash(request))

    def part(self, name: str) -> "Origin":
        """The origin of the second row of one kind that a request makes."""
        return self if self.key is None else Origin(self.owner, _hash([self.key, name]), self.request_hash)

    def stamp(self, row: Row) -> Row:
        """Mark a new row as made by this request."""
        row.owner, row.idempotency_key, row.request_hash = self.owner, self.key, self.request_hash
        return row

    def earlier(self, session: Session, kind: type[Row]) -> Row | None:
        """What an earlier try made. Ask before the work, to spare it, and again under the owner's lock."""
        if self.key is None:
            return None
        row = session.scalar(select(kind).where(kind.owner == self.owner, kind.idempotency_key == self.key))
        if row is not None and row.request_hash != self.request_hash:
            raise InvalidInput("Idempotency-Key", "this key was used for a different request. Use a new key for each.")
        return row


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
