"""The stated limits on input. An operator sets each as `FOLDWISE_<NAME>`."""

from pydantic import PositiveInt

from foldwise.schemas.base import Value


class Limits(Value):
    """Input past any of these is refused before the work is done."""

    max_upload_bytes: PositiveInt = 2**30
    """The size of an uploaded file."""
    max_unpacked_bytes: PositiveInt = 2**32
    """What an archive, a workbook or a Parquet file may unpack to."""
    max_rows: PositiveInt = 10_000_000
    """Rows in a dataset."""
    max_columns: PositiveInt = 10_000
    """Columns in a dataset."""
    max_cell_length: PositiveInt = 100_000
    """Characters in one cell."""
    max_candidates: PositiveInt = 10_000
    """Candidates in a job."""
    max_terms: PositiveInt = 20_000
    """Entries of the vector z that a candidate's learner sees."""
    max_classes: PositiveInt = 100
    """Classes in a target."""
    max_fits: PositiveInt = 5_000_000
    """Separate fits in a job; work that a solver shares counts once."""
    max_fit_bytes: PositiveInt = 2**33
    """The memory of one fit."""
    max_held_out_bytes: PositiveInt = 2**34
    """The held-out predictions that a job keeps."""
