"""The rows that two jobs have in common, though their tables may differ in order, length and columns."""

import numpy as np
import pyarrow as pa

from foldwise.analysis.training_record import chance_of_equal_rows
from foldwise.caller_input.name_matching import folded_name
from foldwise.data_checks.equal_rows import hashes_of, joined, occurrences, shared_rows
from foldwise.errors import InvalidInput
from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.job_data import JobData

_FEWEST_STRETCHES = 24


def paired_rows(one: JobData, other: JobData) -> tuple[Ints, Ints]:
    """Each common row's position among the first job's rows, and among the second's. Unrelated tables are refused."""
    ours, theirs = _common_columns(one, other)
    if np.array_equal(one.target.y, other.target.y):
        features = range(ours.num_columns - 1)
        same = [np.array_equal(hashes_of(ours.select([k])), hashes_of(theirs.select([k]))) for k in features]
        if 2 * sum(same) > len(same) or (2 * sum(same) == len(same) and _is_irregular(one.target.y)):
            return np.arange(len(ours)), np.arange(len(ours))
    old, new = hashes_of(ours), hashes_of(theirs)
    chance = chance_of_equal_rows(ours, old, old, one.table.profile)
    if ours.num_columns > 1 and shared_rows(old, new, chance).any():
        numbered = (joined(each, occurrences(each).astype(np.uint64)) for each in (old, new))
        places = np.intersect1d(*numbered, return_indices=True)[1:]  # type: ignore[call-overload]
        return np.sort(places[0]), places[1][np.argsort(places[0])]
    raise InvalidInput("second", "the two jobs did not run on the same rows. Compare them on a test set.")


def _common_columns(one: JobData, other: JobData) -> tuple[pa.Table, pa.Table]:
    """Each job's rows in the columns that both tables have, and last the target. IDs may be given out anew."""
    ours, theirs = (
        {
            folded_name(column.name): column.name
            for column in job.table.profile.columns
            if not column.is_id and column.distinct > 1 and column.name != job.spec.target
        }
        for job in (one, other)
    )
    first, second = (
        job.table.data.select([*(names[name] for name in ours if name in theirs), job.spec.target]).take(job.rows)
        for job, names in ((one, ours), (other, theirs))
    )
    return first, second


def _is_irregular(y: Floats) -> bool:
    """Whether no unrelated table would have these targets in this order, as it might sorted or cyclic ones."""
    stretches = np.lib.stride_tricks.sliding_window_view(np.sign(np.diff(y[:10_000])), min(8, len(y) - 1))
    return len(np.unique(stretches, axis=0)) >= min(_FEWEST_STRETCHES, len(y) // 2)
