"""Using a finished job, and finding it again."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from foldwise.report.formatting import METRIC_WORDS, compact, number, percent
from tests.app.calls import RIDGE, body, succeed, table
from tests.workbench.visiting import NARROW, workbook

pytestmark = pytest.mark.service

STAYS, LEAVES = "stays with us for another year at least", "leaves, or lets the contract run out unrenewed"
COSTS = {LEAVES: {STAYS: 10}, STAYS: {LEAVES: 1}}
LOGISTIC = {"target": "outcome", "validation": {"folds": 3}, "candidates": [{"learner": "logistic_regression"}]}


def customers(rows=120) -> pd.DataFrame:
    frame = table(rows).assign(customer_id=[f"C-{n:03}" for n in range(rows)])
    return frame.drop(columns="y").assign(outcome=np.where(frame.y > frame.y.quantile(0.7), LEAVES, STAYS))


@pytest.fixture(scope="module")
def jobs(http):
    """Two jobs on one table, without costs and with them."""
    plain = succeed(http, LOGISTIC, customers())
    spec = LOGISTIC | {"costs": COSTS, "dataset_id": plain["dataset_id"]}
    return plain, body(http.post("/v1/jobs", json=spec, params={"wait": 60}), 202)


def test_costs_from_the_threshold_tab_reach_the_next_job_and_choose_its_metric(visit, service_url, jobs):
    with visit(f"{service_url}/#/jobs/{jobs[0]['id']}/threshold") as user:
        user.field("Cost of a miss").fill("10")
        user.link("Run again with these costs").click()
        user.sees("by mean cost")
        user.unfold("The same job as code")
        user.sees(f'"{LEAVES}": {{"{STAYS}": 10}}')


def test_a_result_states_its_costs_and_running_again_keeps_them(visit, service_url, jobs):
    with visit(f"{service_url}/#/jobs/{jobs[1]['id']}", **NARROW) as user:
        user.sees(f"Taking “{LEAVES}” for “{STAYS}” costs 10")
        user.open_tab("Charts", "By class")
        user.audit()
        user.link("Run again with changes").click()
        user.unfold("Costs, thresholds and intervals")
        expect(user.field(f"Cost of taking {LEAVES} for {STAYS}")).to_have_value("10")
        expect(user.field("Metric")).to_have_value("Let Foldwise choose")
        user.audit()


def test_a_scored_sheet_has_its_ids_and_each_row_leads_to_its_reasons(visit, service_url, http, jobs):
    new, path = customers(30).drop(columns="outcome"), f"/v1/jobs/{jobs[0]['id']}"
    with visit(f"{service_url}/#/jobs/{jobs[0]['id']}/predict", refusals=(422,), **NARROW) as user:
        user.drop(workbook(Old=customers(40), New=new), "book.xlsx")
        user.field("Sheet").select_option("New")
        user.press("Read this sheet")
        assert list(pd.read_csv(user.download("Download the predictions")).customer_id) == list(new.customer_id)
        user.field("Find a row").fill("c-021")
        user.page.get_by_role("button", name="Why").click()
        (shares,) = body(http.post(f"{path}/predictions", json={"rows": [new.iloc[21].to_dict()]}))["probabilities"]
        user.sees(f"What speaks for and against “{LEAVES}”")
        user.sees(f"take it to {percent(shares[LEAVES])}")
        user.sees(f"kind: {new.kind[21]}")
        user.audit()
        user.drop(new.drop(columns="customer_id"), "no-ids.csv")
        user.sees("Predictions for no-ids.csv")


def test_retraining_reads_the_chosen_sheet_and_leads_with_the_verdict(visit, service_url, http):
    files = {"file": ("march.xlsx", workbook(March=table()))}
    dataset = body(http.post("/v1/datasets", files=files, data={"options": '{"sheet": "March"}'}), 201)
    job = body(http.post("/v1/jobs", json=RIDGE | {"dataset_id": dataset["id"]}, params={"wait": 60}), 202)
    with visit(f"{service_url}/#/jobs/{job['id']}/retrain") as user:
        user.drop(workbook(Notes=table(90), April=table(80)), "april.xlsx")
        user.field("Sheet").select_option("April")
        user.press("Read this sheet")
        user.sees(re.compile("Since the earlier job.*new model.*Expected.* on 80 rows"))
        rerun = user.page.url.rpartition("/")[2]
    assert body(http.get(f"/v1/jobs/{rerun}/given-spec")) == body(http.get(f"/v1/jobs/{job['id']}/given-spec"))


def test_two_jobs_files_have_different_names(visit, service_url, jobs):
    with visit(f"{service_url}/") as user:
        for job in jobs:
            user.page.goto(f"{service_url}/#/jobs/{job['id']}/download")
            user.sees(f"-{job['id'][-6:]}-model.joblib")
            user.download("Model card")
    assert user.downloaded == [f"predicting-outcome-{job['id'][-6:]}-card.json" for job in jobs]


def test_the_report_is_dark_in_the_dark_and_long_names_do_not_overprint(visit, service_url, jobs):
    with visit(f"{service_url}/", **NARROW) as user:
        user.page.goto(f"{service_url}/v1/jobs/{jobs[1]['id']}/report")
        background = user.page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, re.findall(r"\d+", background))) < 60
        user.audit()
        texts = user.page.locator("svg text").evaluate_all(
            "all => all.map((each) => ({ text: each.textContent, ...each.getBoundingClientRect().toJSON() }))"
        )

    def overlap(one, other, start, end):
        return min(one[end], other[end]) - max(one[start], other[start])

    assert any(LEAVES[:10] in each["text"] for each in texts)
    pairs = [pair for pair in combinations(texts, 2) if overlap(*pair, "left", "right") > 1]
    assert [[each["text"] for each in pair] for pair in pairs if overlap(*pair, "top", "bottom") > 4] == []


def test_jobs_are_found_by_what_their_rows_show_and_told_apart(visit, service_url, jobs):
    with visit(f"{service_url}/#/datasets/{jobs[0]['dataset_id']}", refusals=(409, 422)) as user:
        user.press("Delete table.csv")
        expect(user.page.get_by_role("dialog").get_by_role("link", name="Predicting outcome")).to_have_count(2)
        user.press("Cancel")
        user.link("Its jobs").click()
        rows, compare = user.main.locator("tbody tr"), user.page.get_by_role("button", name="Compare two jobs")
        expect(rows).to_have_count(2)
        day = rows.first.locator("small").first.inner_text().rpartition(" · ")[2].partition(",")[0]
        for search in ("Predicting outcome", f"outcome {day}"):
            for box in user.field("Compare Predicting outcome").all():
                box.check()
            expect(compare).to_be_enabled()
            user.field("Search").fill("1 Jan 1999")
            user.sees("No jobs match")
            expect(compare).to_be_disabled()
            user.field("Search").fill(search)
            expect(rows).to_have_count(2)
        user.page.goto(f"{service_url}/#/compare?first={jobs[0]['id']}&second={jobs[1]['id']}")
        user.sees(re.compile(f"MetricError rateMean cost.*What each mistake costs–“{LEAVES}” taken for “{STAYS}”: 10"))


def test_the_pages_write_numbers_as_the_report_does(visit, service_url):
    random = np.random.default_rng(0)
    values = [0, 1, 0.125, 999.96, 999_600, 8.29e17, *(random.normal(size=300) * 10 ** random.uniform(-8, 16, 300))]
    shares, names = [0, 1, *(10 ** random.uniform(-7, 0, 100))], ["rmse", "r2", "accuracy", "error_rate"]
    written = """async ([values, shares, names]) => {
      const { compact, metricWords, number, percent } = await import("./workbench/lib/format.js");
      const ways = [percent, ...names.map(metricWords).flatMap((words) => [words.error, words.figure])];
      return [values.map((each) => [number(each), compact(each)]), shares.map((each) => ways.map((way) => way(each)))];
    }"""
    with visit(f"{service_url}/") as user:
        user.sees("Or try a sample")
        of_values, of_shares = user.page.evaluate(written, [values, shares, names])
    assert of_values == [[number(each), compact(each)] for each in values]
    ways = [percent, *(way for name in names for way in (METRIC_WORDS[name].error, METRIC_WORDS[name].figure))]
    assert of_shares == [[way(each) for way in ways] for each in shares]
