"""What this process may remember of the database, so that the usual request makes no query."""

import asyncio
import logging
import time
from collections.abc import Hashable
from typing import Any

from foldwise.store.db import changes
from foldwise.store.db.database import Database
from foldwise.store.errors import Unavailable

_POLL_SECONDS = 0.25
_TRUSTED_SECONDS = 0.9
_MOST_REMEMBERED = 100_000
# Some answers end with the clock, as a session does.
_LONGEST_SECONDS = 60


class Revision:
    """The database's revision, and the answers that hold for it. It is used only from the event loop."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._stored: str | None = None
        self._local = changes.local_revision()
        self._trusted_until = self._renew_at = 0.0
        self._remembered: dict[Hashable, Any] = {}

    def remembered(self) -> dict[Hashable, Any]:
        """Answers of the database that held less than a second ago.

        Take this dict before a query and put the answer in it: after a change it is replaced, with that stale answer.
        """
        is_old = time.monotonic() > self._trusted_until or len(self._remembered) > _MOST_REMEMBERED
        if (local := changes.local_revision()) != self._local or is_old:
            self._local, self._remembered = local, {}
        return self._remembered

    async def follow(self) -> None:
        """Poll until cancelled. While the database does not answer, nothing is remembered."""
        while True:
            asked = time.monotonic()
            try:
                stored = await asyncio.to_thread(changes.revision, self._database)
            except Unavailable:
                pass
            except Exception:
                logging.getLogger(__name__).exception("Could not read the database's revision")
            else:
                if stored != self._stored or asked > self._renew_at:
                    self._stored, self._remembered, self._renew_at = stored, {}, asked + _LONGEST_SECONDS
                self._trusted_until = asked + _TRUSTED_SECONDS
            await asyncio.sleep(_POLL_SECONDS)
