"""Figures and names can be read: in the target's units, on a phone, in the dark, and however long they are."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from foldwise.report.formatting import compact, number, percent
from tests.app.calls import RIDGE, succeed, table, upload
from tests.workbench.visiting import NARROW

pytestmark = pytest.mark.service


@pytest.fixture(scope="module")
def long_named(http):
    """A job of twelve classes, whose names and columns are long and of wide letters, and one column's values close."""
    frame = table(240)
    classes = pd.qcut(frame.y, 12, [f"{code:02}0000 HOME WORKMANSHIP CLAIM {'MW'[code % 2] * 4}" for code in range(12)])
    columns = {"AMOUNT OWED 2024-03-31 000000000000 MM WW 8800 EUROPEAN COMMON MARKET": 1000 + frame.a / 1000}
    columns["MEMBERSHIP_NUMBER_WHEN_MOVED_0000_1111_2222_3333_4444_5555"] = frame.b * 1e-4
    spec = {"target": "claim", "validation": {"folds": 2}, "candidates": [{"learner": "lda"}]}
    job = succeed(http, spec, pd.DataFrame(columns | {"claim": classes.astype(str)}))
    http.get(f"/v1/jobs/{job['id']}/reasons").raise_for_status()
    return job


def test_long_names_do_not_overprint_in_the_reports_charts(visit, service_url, long_named):
    with visit(f"{service_url}/") as user:
        user.page.goto(f"{service_url}/v1/jobs/{long_named['id']}/report")
        assert user.page.locator("svg text", has_text="0000 ").count() >= 24
        assert user.overprinted() == []


def test_no_table_is_cut_off_on_a_phone(visit, service_url, long_named):
    with visit(f"{service_url}/#/jobs/{long_named['id']}/charts", **NARROW) as user:
        user.sees("By class")
        user.audit()


def test_the_report_is_dark_in_the_dark(visit, service_url, jobs):
    with visit(f"{service_url}/", **NARROW) as user:
        user.page.goto(f"{service_url}/v1/jobs/{jobs[1]['id']}/report")
        background = user.page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, re.findall(r"\d+", background))) < 60
        user.audit()


def test_a_regression_is_set_up_in_the_targets_units(visit, service_url, http):
    with visit(f"{service_url}/#/datasets/{upload(http)['id']}/setup") as user:
        user.field("Column to predict").select_option("y")
        user.sees("Regression, by root mean squared error")


def test_a_huge_squared_error_is_written_in_words_beside_its_root(visit, service_url, http):
    job = succeed(http, RIDGE, table().eval("y = y * 9e8"))
    with visit(f"{service_url}/#/jobs?dataset_id={job['dataset_id']}") as user:
        user.sees("mean squared error")
        expect(user.main).not_to_contain_text(re.compile(r"\d[eE]\+?\d"))
        user.sees(f"Its root, in the target's units, is {compact(job['result']['e_out']['estimate'] ** 0.5)}")


def test_numbers_that_arise_in_a_page_are_written_as_the_report_writes_its_own(visit, service_url):
    random = np.random.default_rng(0)
    values = [0, 1, 0.125, 999.96, 999_600, 8.29e17, *(random.normal(size=300) * 10 ** random.uniform(-8, 23, 300))]
    shares = [0, 1, *(10 ** random.uniform(-7, 0, 100))]
    written = """async ([values, shares]) => {
      const { compact, number, percent } = await import("./workbench/lib/format.js");
      return [values.map((each) => [number(each), compact(each)]), shares.map(percent)];
    }"""
    with visit(f"{service_url}/") as user:
        of_values, of_shares = user.page.evaluate(written, [values, shares])
    assert of_values == [[number(each), compact(each)] for each in values]
    assert of_shares == [percent(each) for each in shares]
