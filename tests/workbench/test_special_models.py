"""Columns that act one way and segments, with no JSON."""

import pytest

from foldwise.report.formatting import compact
from tests.app.calls import body, table, upload
from tests.workbench.visiting import NARROW

pytestmark = pytest.mark.service


def test_a_column_is_held_to_one_direction_and_the_error_is_shown_by_segment(visit, service_url, http):
    with visit(f"{service_url}/#/datasets/{upload(http, table(150))['id']}", **NARROW) as user:
        user.set_up("y", "hist gradient boosting")
        user.unfold("The model's shape")
        user.field("Add a column").select_option("b")
        user.field("More of “b”").select_option("Never raises the prediction")
        user.unfold("Validation, groups and time")
        user.field("Scheme").select_option("One holdout")
        path = f"/v1/jobs/{user.start()}"
        assert body(http.get(path))["spec"]["monotone"] == {"b": "decreasing"}
        user.open_tab("Segments", "The error by one column")
        user.field("Column").select_option("kind")
        for each in body(http.get(f"{path}/segments", params={"column": "kind"}))["items"]:
            user.sees(f"kind: {each['segment']}{each['rows']}{compact(each['error'])}")
        user.audit()
