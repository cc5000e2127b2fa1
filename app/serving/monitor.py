"""Counting what each version serves. A request only leaves a note; the counting is done later, many at a time."""

import asyncio
import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from foldwise.data_checks.binning import Bins
from foldwise.data_checks.drift import bins_of
from foldwise.errors import InvalidInput
from foldwise.store import Store
from foldwise.store.errors import DamagedFile, Unavailable
from foldwise.store.registry.lookup import Version, training_of
from foldwise.store.registry.usage import Served, add_served, latency_bin
from foldwise.tables.types.dates import DATE

from .finding import Found

_MOST_ROWS_A_REQUEST = 1_000
_FLUSH_SECONDS = 10
_MOST_WAITING_BYTES = 2**23
_CELL_BYTES = 32
_ARROW_TYPES = {"number": pa.float64(), "date": DATE, "category": pa.string(), "text": pa.string()}


@dataclass
class Note:
    """What one request was predicted from."""

    rows: int = 0
    cells: list[Any] | None = None
    """A single row, in the order of the model's required columns."""
    sample: pa.Table | None = None

    def saw_row(self, cells: list[Any]) -> None:
        self.rows, self.cells = 1, cells

    def saw_table(self, data: pa.Table) -> None:
        self.rows = len(data)
        self.sample = data.take(np.linspace(0, len(data) - 1, min(len(data), _MOST_ROWS_A_REQUEST), dtype=int))

    @property
    def size_bytes(self) -> int:
        if self.sample is not None:
            return int(self.sample.nbytes)
        return sum(_CELL_BYTES + len(cell) if type(cell) is str else _CELL_BYTES for cell in self.cells or ())


@dataclass
class _Waiting:
    names: list[str]
    notes: list[Note] = field(default_factory=list)
    latencies: Counter[int] = field(default_factory=Counter)
    refused: int = 0


class Monitor:
    """One API process's counts. Those of its last seconds are lost if it is killed, or if the database is down."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[Version, _Waiting] = {}
        self._waiting_bytes, self._lock, self._flushing = 0, threading.Lock(), threading.Lock()
        self._flushes_later = False

    @contextmanager
    def watching(self, found: Found) -> Iterator[Note]:
        """A block that answers one request, and tells the note what it read."""
        note, started = Note(), time.perf_counter()
        try:
            yield note
        except InvalidInput:
            self._keep(found, None, 0)
            raise
        self._keep(found, note, time.perf_counter() - started)

    def _keep(self, found: Found, note: Note | None, seconds: float) -> None:
        if found.version is None:
            return
        with self._lock:
            if (waiting := self._waiting.get(found.version)) is None:
                waiting = self._waiting[found.version] = _Waiting(found.model.expected.names)
            if note is None:
                waiting.refused += 1
            else:
                waiting.latencies[latency_bin(seconds)] += 1
                # A flush that falls behind must not let the rows pile up.
                is_full = self._waiting_bytes > 4 * _MOST_WAITING_BYTES
                waiting.notes.append(note := Note(note.rows) if is_full else note)
                self._waiting_bytes += note.size_bytes
        if not self._flushes_later:
            self.flush()

    async def keep_flushing(self) -> None:
        """Flush now and then until cancelled. A child process does not run this, and flushes at each request."""
        self._flushes_later, flushed = True, time.monotonic()
        while True:
            await asyncio.sleep(_FLUSH_SECONDS / 20)
            if self._waiting_bytes > _MOST_WAITING_BYTES or time.monotonic() > flushed + _FLUSH_SECONDS:
                await asyncio.to_thread(self.flush)
                flushed = time.monotonic()

    def flush(self) -> None:
        """Count the waiting requests into the database, and forget their rows."""
        with self._flushing:
            with self._lock:
                taken, self._waiting, self._waiting_bytes = self._waiting, {}, 0
            for version, waiting in taken.items():
                try:
                    add_served(self._store, version.id, _counted(waiting, _bins(self._store, version)))
                except (Unavailable, DamagedFile):
                    pass
                except Exception:  # Counting must never cost a caller the predictions.
                    logging.getLogger(__name__).exception("Could not count what was served")


@lru_cache(maxsize=256)
def _bins(store: Store, version: Version) -> dict[str, Bins]:
    training = training_of(store, version)
    return bins_of(training.profile, training.quantiles, training.spec.features or [])


def _counted(waiting: _Waiting, bins: dict[str, Bins]) -> Served:
    single = list(zip(*(note.cells for note in waiting.notes if note.cells is not None), strict=True))
    samples, columns = [note.sample for note in waiting.notes if note.sample is not None], {}
    for place, name in enumerate(waiting.names):
        if name in bins and (single or samples):
            # One request's numbers may be whole, and the next one's not.
            kind = _ARROW_TYPES[bins[name].column.type]
            chunks = [chunk.cast(kind, safe=False) for sample in samples for chunk in sample[name].chunks]
            chunks += [_array(single[place], kind)] if single else []
            columns[name] = bins[name].count(pa.chunked_array(chunks)).tolist()
    rows = sum(note.rows for note in waiting.notes)
    return Served(rows=rows, refused=waiting.refused, latencies=waiting.latencies, columns=columns)


def _array(cells: tuple[Any, ...], kind: pa.DataType) -> pa.Array:
    return pa.array(np.array(cells, float) if kind == pa.float64() else cells, kind, from_pandas=True)
