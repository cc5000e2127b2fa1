"""Features that are IDs in all but a few rows, and so were not left out as IDs."""

from foldwise.errors import shown
from foldwise.schemas.datasets import Column, Profile
from foldwise.schemas.notices import Notice
from foldwise.tables.cleanup.names import named_like_id

_FEWEST_ROWS = 10


def possible_ids(profile: Profile, features: list[str]) -> list[Notice]:
    used = set(features)
    return [
        _notice(column, profile.rows)
        for column in profile.columns
        if column.name in used and _is_near_id(column, profile.rows)
    ]


def _is_near_id(column: Column, rows: int) -> bool:
    slips = max(2, rows // 20)
    if column.is_id or rows < _FEWEST_ROWS or column.distinct < rows - slips:
        return False
    if column.type != "number":
        return column.type != "date" and named_like_id(column.name)
    counts_up = float(column.maximum or 0) - float(column.minimum or 0) < rows + slips
    return column.whole and (counts_up or named_like_id(column.name))


def _notice(column: Column, rows: int) -> Notice:
    message = (
        f"{shown(column.name)} is a feature, but looks like an ID: it has {column.distinct:,} different values in "
        f"{rows:,} rows. An ID says nothing of new rows, and can give away the file's order. If it is one, add it to "
        "`exclude`."
    )
    return Notice(code="possible_id", message=message, column=column.name)
