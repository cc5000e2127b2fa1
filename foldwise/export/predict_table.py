"""g's predictions for a whole table, in its row order."""

from collections.abc import Sequence

import pyarrow as pa
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from foldwise.errors import InvalidInput
from foldwise.export.tables import predictions_table
from foldwise.model.predict import predict
from foldwise.planning.plan import Plan
from foldwise.schemas.datasets import Profile
from foldwise.schemas.notices import Notice
from foldwise.tables import Table, conform_table


def predict_table(
    plan: Plan, profile: Profile, model: Pipeline, other: Table, keep: Sequence[str] = ()
) -> tuple[pa.Table, list[Notice]]:
    """`profile` is the training table's. The columns of `other` named in `keep` are copied beside the predictions."""
    kept = dict.fromkeys(other.profile.column(name, "keep").name for name in keep)
    if not kept and (skipped := next((each for each in other.profile.notices if each.code == "ragged_rows"), None)):
        remedy = "The predictions would not line up with your rows: correct the file, or name an ID in `keep`."
        raise InvalidInput("file", f"{skipped.message} {remedy}")
    try:
        data, notices = conform_table(other, profile, plan.features)
    except InvalidInput as error:
        raise InvalidInput("file", error.message) from None
    with threadpool_limits(1, "openmp"):  # Tied neighbours fall by the count of threads; validation had one.
        table = predictions_table(predict(plan, model, data))
    for place, name in enumerate(kept, start=1):
        table = table.add_column(place, f"kept:{name}" if name in table.column_names else name, other.data[name])
    # How this file's own cells typed a category is beside the point: they were read again as the training levels.
    numbers = {column.name for column in profile.columns if column.type == "number"} & set(plan.features)
    told = {name.casefold() for name in (*kept, *numbers)}
    read = [each for each in other.profile.notices if each.column is None or each.column.casefold() in told]
    return table, [*read, *notices]
