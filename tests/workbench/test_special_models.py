"""Forecasts, columns that act one way and segments, with no JSON."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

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
            user.sees(re.compile(f"{each['segment']}( worseof kind)?{each['rows']}{compact(each['error'])}"))
        user.audit()


def test_series_are_forecast_by_their_job_and_by_name(visit, service_url, http):
    days = pd.date_range("2025-01-01", periods=70)
    sales = pd.DataFrame({"day": [*days, *days], "shop": ["north"] * 70 + ["south"] * 70})
    sales["sold"] = 20 + 3 * sales.day.dt.day_of_week + np.random.default_rng(0).normal(size=140)
    with visit(f"{service_url}/#/datasets/{upload(http, sales)['id']}", refusals=(422,)) as user:
        user.set_up("sold")
        user.page.get_by_label("Forecast it over time").check()
        user.field("Periods ahead").fill("3")
        user.page.get_by_role("group", name="name a series").get_by_label("shop").check()
        user.sees("A forecast of 3 periods")
        user.audit()
        job_id = user.start()
        user.open_tab("Forecast", "2025-03-14")
        expect(user.main.locator("img.plot").first).to_be_visible()
        user.audit()
        expected = http.get(f"/v1/jobs/{job_id}/forecast").content
        assert (len(expected.splitlines()), user.download("Download the forecast").read_bytes()) == (7, expected)
        user.open_tab("Download", "Serve it under a name")
        user.field("Name").fill(f"sales-{job_id[-8:]}")
        user.press("Keep it")
        assert user.download("Download the forecast").read_bytes() == expected
