"""From a file to predictions through the pages alone."""

import re
import subprocess

import httpx
import joblib
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.report.reports import AWKWARD, generated
from tests.workbench.visiting import NARROW, WIDE

pytestmark = pytest.mark.service


def fresh(rows=120, classes=0) -> pd.DataFrame:
    """Rows that no other test has."""
    return generated(rows, classes).assign(noise=np.random.default_rng().normal(size=rows)).round(4)


def job_of(service_url, job_id):
    return httpx.get(f"{service_url}/v1/jobs/{job_id}").json()


def test_a_regression_with_a_misread_file_a_leak_and_a_test_part(visit, service_url):
    frame = fresh().assign(leak=lambda rows: 2 * rows.y, shop=["north", "south", "none given"] * 40)
    with visit(f"{service_url}/", refusals=(503,), **WIDE) as user:
        user.audit()
        user.drop(frame)
        user.unfold("Correct the reading")
        user.field("Values that mean missing").fill("none given")
        user.press("Read the file again")
        user.sees("read with your corrections")
        expect(user.page.get_by_role("row", name="shop").first).to_contain_text("33.3%")
        user.audit()

        user.set_up("y", "ridge")
        user.field("Add a setting").select_option("alpha")
        user.field("alpha").fill("0.1 to 10 in 3 log steps")
        user.page.get_by_label("Keep rows for a final test").check()
        user.unfold("Costs, thresholds and intervals")
        user.field("Interval or set of classes").select_option("Right for 90% of rows")
        user.press("Leave out “leak”")
        user.sees("3 candidates, in 30 fits")
        user.audit()
        user.page.reload()
        job = job_of(service_url, user.start())
        assert (job["spec"]["features"], job["result"]["test"]["rows"]) == (["noise", "weak", "strong", "shop"], 24)
        user.sees("Predicts “y” to within")
        user.audit()

        user.open_tab("Charts", "Predicted against actual")
        user.open_tab("Reasons", "How the leading columns act")
        expect(user.main.get_by_role("img", name="Importances: strong")).to_be_visible()
        user.audit()
        user.open_tab("Test", "Test the model")
        user.sees("the 24 rows")
        user.drop(fresh(30).assign(shop="north"), "later.csv")
        user.sees("Tested on the 30 rows of “later.csv”")

        user.open_tab("Predict", "Try one row")
        user.drop(frame[:3].assign(shop="east"), "new.csv")
        user.sees("'east'")
        predicted = pd.read_csv(user.download("Download the predictions"))
        for name in ("noise", "weak", "strong"):
            user.field(name).fill(str(frame[name][0]))
        user.press("Predict this row")
        user.sees(re.compile("90% interval.*for a typical row"))
        user.audit()

        user.open_tab("Download", "It runs without Foldwise")
        g = joblib.load(user.download("Download joblib"))
        np.testing.assert_allclose(predicted.prediction, g.predict(frame[:3].assign(shop="east")))
        assert "The effect of strong" in user.download("Download the report").read_text()

        user.open_tab("Retrain", "Run this job on a new file")
        user.drop(fresh().assign(shop="north", strong=lambda rows: rows.strong + 5), "april.csv")
        user.sees(re.compile("april.csv.*The new model is.*'strong'.*What to worry about"))


def test_two_classes_with_costs_on_a_phone_in_the_dark(visit, service_url):
    with visit(f"{service_url}/", **NARROW) as user:
        user.drop(fresh(classes=2))
        user.set_up("y", "logistic regression")
        user.unfold("Costs, thresholds and intervals")
        user.field("Cost of taking c00 for c01").press_sequentially("10")
        user.field("Cost of taking c01 for c00").fill("1")
        user.sees("by mean cost")
        user.audit()
        first = job_of(service_url, user.start())
        assert (first["spec"]["costs"], first["spec"]["threshold"]) == ({"c00": {"c01": 10}, "c01": {"c00": 1}}, "tune")
        user.sees("That threshold was tuned")
        user.open_tab("Charts", "Calibration")
        user.audit()

        user.open_tab("Threshold", "The cost at each threshold")
        user.field("Move the threshold").press("Home")
        # Every row is flagged, so the half that are of the other class are all false alarms.
        user.sees(f"Mean cost of a row{'0.500' if first['spec']['positive_label'] == 'c00' else '5.00'}Flagged100.0%")
        user.field("Move the threshold").fill("40")
        user.audit()
        user.link("Run again with this threshold").click()
        user.field("Name of the job").fill(f"After {first['id']}")
        assert 0 < job_of(service_url, user.start())["result"]["threshold"] != first["result"]["threshold"]

        user.page.goto(f"{service_url}/#/jobs?dataset_id={first['dataset_id']}")
        user.field("Compare Predicting y").check()
        user.field(f"Compare After {first['id']}").check()
        user.audit()
        user.press("Compare two jobs")
        user.sees(re.compile("What differs in their set-up.*Threshold.*Is the gap real.*95%"))
        user.audit()


def test_many_classes_with_awkward_names_stay_text_in_the_pages_and_in_the_code(visit, service_url):
    frame = fresh(classes=len(AWKWARD)).rename(columns={"y": AWKWARD[4], "strong": AWKWARD[1], "weak": AWKWARD[0]})
    frame[AWKWARD[4]] = frame[AWKWARD[4]].map(lambda label: AWKWARD[int(label[1:])])
    with visit(f"{service_url}/", **WIDE) as user:
        user.drop(frame, f"{AWKWARD[3][:7]}<b>.csv")
        user.set_up(AWKWARD[4], "lda")
        user.field("Name of the job").fill(AWKWARD[1])
        user.page.get_by_label("Keep rows for a final test").check()
        user.unfold("The same job as code")
        curl, python = user.main.locator("pre").all_inner_texts()
        job = job_of(service_url, user.start())
        expect(user.main.locator("h1")).to_have_text(AWKWARD[1])
        user.open_tab("Charts", AWKWARD[0])
        user.audit()
        user.open_tab("Reasons", AWKWARD[1])
        assert user.main.locator("script, img:not(.plot)").count() == 0
        expect(user.main.locator("img.plot").last).not_to_have_js_property("naturalWidth", 0)
        user.open_tab("Leaderboard", "Every candidate")
        user.audit()
    names = {}
    exec(python, names)
    names["client"].close()
    by_curl = httpx.Response(200, content=subprocess.check_output(["sh", "-c", curl])).json()
    assert by_curl["result"]["e_out"] == names["job"].result.e_out.model_dump() == job["result"]["e_out"]


def test_an_automatic_search_can_be_watched_and_stopped_with_its_best(visit, service_url):
    with visit(f"{service_url}/", **WIDE) as user:
        user.drop(fresh(300))
        user.set_up("y")
        user.field("Effort").select_option("Thorough")
        user.press("Start")
        stop = user.page.get_by_role("button", name="Stop and keep the best")
        place = stop.bounding_box()
        expect(user.page.get_by_role("img", name="The best error over time")).to_be_visible()
        expect(user.page.get_by_role("group", name="Candidates")).to_be_visible()
        assert stop.bounding_box() == place
        stop.click()
        user.sees("The search was stopped early")
        user.open_tab("Leaderboard", "The automatic search tried")
