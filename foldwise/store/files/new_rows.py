"""Rows to predict or to test on, read as a job's training table was."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from foldwise.schemas.datasets import Profile
from foldwise.schemas.read_options import ReadOptions
from foldwise.store import Store
from foldwise.store.db.schema import DatasetRow
from foldwise.store.files.blobs import copy_to
from foldwise.store.files.table_files import opened_table
from foldwise.store.large_work import leave_api_if_large_table, read_within_bounds
from foldwise.tables import Expected, NewRows, RawTable, read_cells


@contextmanager
def uploaded_cells(
    store: Store, file: IO[bytes], expected: Expected, options: ReadOptions | None
) -> Iterator[RawTable]:
    """An uploaded file's cells. Nothing of it outlasts the block."""
    with store.blobs.scratch() as folder:
        copy_to(file, folder / "original")
        yield _cells(store, folder / "original", expected, options)


@contextmanager
def rows_to_test(store: Store, dataset: DatasetRow, expected: Expected, target: str) -> Iterator[NewRows]:
    """A dataset's file, read again with its own options. Without either, the table as it was typed."""
    profile = Profile.model_validate_json(dataset.profile)
    leave_api_if_large_table(dataset.bytes, profile)
    options = profile.reading.options
    if dataset.original_key is None or options is None:
        with opened_table(store, dataset) as table:
            yield table
        return
    original, to_test = store.blobs.open(dataset.original_key), expected.in_test(target)
    with original.unchanged():
        yield _cells(store, original.path, to_test, ReadOptions(**{"encoding": profile.reading.encoding} | options))


def _cells(store: Store, path: Path, expected: Expected, options: ReadOptions | None) -> RawTable:
    cells = read_within_bounds(partial(read_cells, path, expected, options), path, store.settings.limits)
    leave_api_if_large_table(sum(column.nbytes for column in cells.columns), expected.profile)
    return cells
