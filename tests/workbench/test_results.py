"""Using a finished job: its costs, its predictions and their reasons, retraining, and its files."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from foldwise.report.formatting import percent
from tests.app.calls import RIDGE, body, succeed, table
from tests.workbench.customers import LEAVES, STAYS, customers
from tests.workbench.visiting import NARROW, workbook

pytestmark = pytest.mark.service


@pytest.fixture
def on_tab(visit, service_url):
    return lambda job, tab, **options: visit(f"{service_url}/#/jobs/{job['id']}/{tab}", **options)


@pytest.mark.parametrize("way", ["this threshold", "these costs"])
def test_costs_from_the_threshold_tab_reach_the_next_job_and_choose_its_metric(on_tab, jobs, way):
    with on_tab(jobs[0], "threshold") as user:
        user.field("Cost of a miss").fill("10")
        user.link(f"Run again with {way}").click()
        expect(user.field(f"Cost of taking {LEAVES} for {STAYS}")).to_have_value("10")
        user.sees("by mean cost")


def test_a_result_states_its_costs(on_tab, jobs):
    with on_tab(jobs[1], "answer") as user:
        user.sees(f"Taking “{LEAVES}” for “{STAYS}” costs 10")


def test_running_again_keeps_the_costs_and_not_a_metric_that_was_filled_in(on_tab, jobs):
    with on_tab(jobs[1], "answer", **NARROW) as user:
        user.link("Run again with changes").click()
        user.unfold("Costs, thresholds and intervals")
        expect(user.field(f"Cost of taking {LEAVES} for {STAYS}")).to_have_value("10")
        expect(user.field("Metric")).to_have_value("Let Foldwise choose")
        user.audit()


def test_the_sheet_to_score_is_chosen(on_tab, jobs):
    with on_tab(jobs[0], "predict") as user:
        user.drop(workbook(Old=customers(40), New=customers(30)), "book.xlsx")
        user.field("Sheet").select_option("New")
        user.press("Read this sheet")
        assert len(pd.read_csv(user.download("Download the predictions"))) == 30


def test_a_scored_file_has_its_ids_if_it_has_any(on_tab, jobs):
    with on_tab(jobs[0], "predict", refusals=(422,)) as user:
        user.drop(new := customers(30))
        assert list(pd.read_csv(user.download("Download the predictions")).customer_id) == list(new.customer_id)
        user.drop(new.drop(columns="customer_id"), "no-ids.csv")
        user.sees("Predictions for no-ids.csv")


def test_a_scored_row_leads_to_its_reasons(on_tab, http, jobs):
    new = customers(30).drop(columns="outcome")
    predicted = body(http.post(f"/v1/jobs/{jobs[0]['id']}/predictions", json={"rows": [new.iloc[21].to_dict()]}))
    with on_tab(jobs[0], "predict", **NARROW) as user:
        user.drop(new)
        expect(why := user.page.get_by_role("button", name="Why")).to_have_count(8)
        user.field("Find a row").fill("c-021")
        why.click()
        user.sees(f"take it to {percent(predicted['probabilities'][0][LEAVES])}")
        user.audit()


def test_reasons_name_their_class_and_their_level(on_tab, jobs):
    with on_tab(jobs[0], "predict") as user:
        user.field("kind").select_option("green")
        user.press("Predict this row")
        user.sees("kind: green")
        user.sees(f"What speaks for and against “{LEAVES}”")


def test_a_linear_model_shows_its_coefficients(on_tab, http, jobs):
    terms = body(http.get(f"/v1/jobs/{jobs[0]['id']}/model/card"))["coefficients"]["terms"]
    with on_tab(jobs[0], "reasons", refusals=(503,)) as user:
        expect(rows := user.page.get_by_role("group", name="Coefficients").locator("tbody tr")).to_have_count(
            len(terms)
        )
        shown = [float(cell.replace("−", "-")) for cell in rows.locator("td:nth-child(2)").all_inner_texts()]
    assert shown == pytest.approx([each["coefficient"] for each in terms], rel=1e-3)


def test_retraining_reads_the_chosen_sheet_and_not_the_old_ones_name(on_tab, http):
    files = {"file": ("march.xlsx", workbook(March=table()))}
    dataset = body(http.post("/v1/datasets", files=files, data={"options": '{"sheet": "March"}'}), 201)
    job = body(http.post("/v1/jobs", json=RIDGE | {"dataset_id": dataset["id"]}, params={"wait": 60}), 202)
    with on_tab(job, "retrain") as user:
        user.drop(workbook(Notes=table(90), April=table(80)), "april.xlsx")
        user.field("Sheet").select_option("April")
        user.press("Read this sheet")
        user.sees(re.compile("Since the earlier job.* on 80 rows"))
        rerun = user.page.url.rpartition("/")[2]
    assert body(http.get(f"/v1/jobs/{rerun}/given-spec")) == body(http.get(f"/v1/jobs/{job['id']}/given-spec"))


def test_a_retraining_says_first_that_it_is_better_though_its_table_is_harder(on_tab, http):
    with on_tab(succeed(http), "retrain") as user:
        user.drop(table(200).assign(y=lambda rows: 3 * rows.y))
        user.sees(re.compile("Since the earlier jobThe new model is better.*Expected"))


def test_two_jobs_files_have_different_names(visit, service_url, jobs):
    with visit(f"{service_url}/") as user:
        for job in jobs:
            user.page.goto(f"{service_url}/#/jobs/{job['id']}/download")
            expect(user.link("Open the report")).to_have_attribute("href", re.compile(job["id"]))
            user.download("Model card")
        assert user.downloaded == [f"predicting-outcome-{job['id'][-6:]}-card.json" for job in jobs]
        user.sees(f"-{jobs[1]['id'][-6:]}-model.joblib")
