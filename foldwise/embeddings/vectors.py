"""The vectors of a job's texts. They depend on no fold and no target, so each distinct text is embedded once.

The texts are cut into chunks. Processes that share a cache each take the chunks that no other has taken.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from math import ceil, inf
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from foldwise.embeddings.source import Encoder, NoEncoder, is_enabled, require_enabled
from foldwise.numerics.arrays import Floats, Ints
from foldwise.tables.arrays import cells

_FEWEST_IN_CHUNK, _MOST_CHUNKS = 64, 500


@dataclass(frozen=True)
class ArrayCache:
    """Arrays that the processes of one job share, in a folder of this host."""

    folder: Path

    def get(self, name: str, make: Callable[[], NDArray[Any]], waits: bool) -> NDArray[Any] | None:
        """The array, which only one process makes. None if another is making it, unless this one `waits`."""
        from filelock import FileLock, Timeout  # It comes with the extra.

        with suppress(Timeout), FileLock(self.folder / f"{name}.lock", timeout=-1 if waits else 0):
            return np.asarray(np.load(self._file(f"{name}.npy", partial(_save, make))))
        return None

    def _file(self, name: str, write: Callable[[Path], None]) -> Path:
        if not (path := self.folder / name).exists():
            write(draft := path.with_suffix(".draft"))
            draft.replace(path)
        return path


def _save(make: Callable[[], NDArray[Any]], path: Path) -> None:
    with path.open("wb") as file:
        np.save(file, make())


class TextVectors:
    """`rows` are the rising numbers, in the dataset, of all the rows that the job uses."""

    def __init__(self, encoder: Encoder, table: pa.Table, rows: Ints) -> None:
        self.encoder, self._table, self._rows = encoder, table, rows
        self._cache: ArrayCache | None = None
        self._most_seconds, self._seconds_a_chunk = inf, 0.0
        self._unfinished: dict[str, list[Any]] = {}
        self._columns: dict[str, tuple[NDArray[np.float32], Ints]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return TextVectors, (self.encoder, self._table, self._rows)

    def share_through(self, cache: ArrayCache | None) -> None:
        self._cache = cache if is_enabled() else None

    @cached_property
    def file(self) -> NDArray[np.uint8]:
        """The encoder's ONNX file. Raises `NoEncoder`."""
        require_enabled()
        from foldwise.embeddings.graph import encoder_file  # It needs the extra.

        return np.asarray(self._shared("encoder", lambda: np.frombuffer(encoder_file(self.encoder), np.uint8), True))

    def of(self, column: str, rows: Ints) -> Floats:
        """[rows, width]"""
        self._embed(column)
        vectors, codes = self._columns[column]
        return vectors[codes[np.searchsorted(self._rows, rows)]].astype(float)

    def prepare(self, columns: Iterable[str], most_seconds: float, on_chunk: Callable[[], None]) -> None:
        """Do the work that `of` would. It is given up once its pace shows that a column would take too long.

        If there are no vectors to be had, `of` raises `NoEncoder` with the reason.
        """
        self._most_seconds = most_seconds
        with suppress(NoEncoder):
            _ = self.file
            for column in columns:
                self._embed(column, on_chunk)

    def _embed(self, column: str, on_chunk: Callable[[], None] = lambda: None) -> None:
        if column in self._columns:
            return
        coded = cells(self._table, column, self._rows).fill_null("").combine_chunks().dictionary_encode()
        texts, place = coded.dictionary.to_numpy(zero_copy_only=False), self._table.column_names.index(column)
        chunks = np.array_split(texts, min(_MOST_CHUNKS, ceil(len(texts) / _FEWEST_IN_CHUNK)))
        found = self._unfinished.setdefault(column, [None] * len(chunks))
        for waits in (False, True):
            missing = [number for number, vectors in enumerate(found) if vectors is None]
            for done, number in enumerate(missing):
                on_chunk()
                make = partial(self._embedded, chunks[number], len(missing) - done)
                found[number] = self._shared(f"vectors-{place}-{number}", make, waits)
        self._columns[column] = np.concatenate(self._unfinished.pop(column)), coded.indices.to_numpy()
        vars(self).pop("_session", None)

    def _shared(self, name: str, make: Callable[[], NDArray[Any]], waits: bool) -> NDArray[Any] | None:
        return make() if self._cache is None else self._cache.get(name, make, waits)

    def _embedded(self, texts: NDArray[Any], chunks_left: int) -> NDArray[np.float32]:
        if self._seconds_a_chunk * chunks_left > self._most_seconds:
            raise NoEncoder("embedding the texts would take more of the `time_budget` than it can spare")
        session, began = self._session, monotonic()
        (vectors,) = session.run(None, {"texts": texts[:, None]})
        self._seconds_a_chunk = min(monotonic() - began, self._seconds_a_chunk or inf)
        return np.asarray(vectors)

    @cached_property
    def _session(self) -> Any:
        from foldwise.onnx_graph.runtime import session_of  # Some Macs have no ONNX Runtime.

        return session_of(self.file.tobytes())
