"""Nothing that a person says on the way to Start is lost, and no refusal is a dead end."""

import json
import random
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.app.calls import RIDGE, body, table, upload
from tests.workbench.visiting import NARROW, workbook

pytestmark = pytest.mark.service

# Every control says again what it shows, so one that shows its key wrongly changes the spec.
RETYPE_ALL = """() => {
  const ids = [...document.querySelectorAll("main :is(select, input:not([type=checkbox]))")].map((each) => each.id);
  for (const id of ids.filter((each) => !/Column%20to%20predict|Predict%20it|Scheme|Threshold|[Aa]dd/.test(each))) {
    const control = document.getElementById(id);
    control.dispatchEvent(new Event(control.tagName === "SELECT" ? "change" : "input"));
  }
}"""


@pytest.fixture
def setting_up(visit, service_url):
    def opened(dataset, spec, **options):
        return visit(f"{service_url}/#/datasets/{dataset['id']}/setup?spec={quote(json.dumps(spec))}", **options)

    return opened


def visits(patients=40) -> pd.DataFrame:
    """Patients who come one after another, four times each."""
    frame = table(4 * patients).assign(patient=np.arange(4 * patients) // 4)
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.index, "D")
    return frame.assign(y=frame.y + 9 * np.random.default_rng(0).normal(size=patients)[frame.patient])


def random_spec(draw: random.Random) -> dict:
    pick, is_class = draw.choice, draw.random() < 0.5
    values = [0.5, [0.1, 10], {"from": 1, "to": 3}, {"from": 0.01, "to": 1, "count": 2, "log": True}]
    values += [{"from": 1, "to": 5, "step": 4}]
    block = {"learner": "logistic_regression", "C": pick(values)} if is_class else {"learner": "ridge", "alpha": 2}
    choices = {
        "name": ["März, <b>“1”</b> & 100%"],
        "exclude": [["b"], ["kind", "day"]],
        "test": [{"fraction": 0.2}, {"fraction": 0.35}],
        "group_column": ["patient", False],
        "weight_column": ["weight"],
        "seed": [7],
        "interval": [0.8, 0.57],
        "time_budget": [90.5],
        "ensemble": [True, False],
        "rule": ["one_se"],
        "e_in": [True],
        "validation": [
            {"scheme": "vfold", "folds": 3, "repeats": 2},
            {"scheme": "vfold", "folds": 2, "shuffle": False, "stratify": False},
            {"scheme": "holdout", "fraction": 0.4},
            {"scheme": "monte_carlo", "repeats": 2, "size": 15},
            {"scheme": "time_series", "time_column": pick(["day", False]), "folds": 2, "gap": 1},
        ],
    }
    if is_class:
        choices |= {
            "metric": ["f1", "balanced_accuracy"],
            "also": [["roc_auc", "brier"]],
            "positive_label": ["no", "yes"],
            "costs": [{"yes": {"no": 10}}, {"yes": {"no": 2.5}, "no": {"yes": 1}}],
            "threshold": [0.3, "tune", "bayes", False, {"min_recall": 0.8}],
            "calibrate": [True],
        }
    else:
        choices |= {"metric": ["mae", "mse", "pinball"], "also": [["r2"]]}
    spec = {key: pick(options) for key, options in choices.items() if draw.random() < 0.5}
    steps = pick([{}, {"scale": ["none", "standard"]}, {"dates": "drop"}])
    return spec | {"target": "sick" if is_class else "y", "candidates": [block | steps]}


def test_random_specs_come_back_the_same_from_the_set_up_and_from_running_again(visit, service_url, http):
    frame = visits().assign(sick=lambda rows: np.where(rows.a + rows.b > 0, "yes", "no"), weight=[1, 2] * 80)
    of_dataset, draw, tried = {"dataset_id": upload(http, frame)["id"]}, random.Random(35), 0
    with visit(f"{service_url}/") as user:
        while tried < 8:
            if http.post("/v1/jobs/dry-run", json=(spec := random_spec(draw)) | of_dataset).is_error:
                continue
            tried += 1
            user.page.goto(f"{service_url}/#/datasets/{of_dataset['dataset_id']}/setup?spec={quote(json.dumps(spec))}")
            jobs = []
            for _ in range(2):
                expect(user.field("Column to predict")).to_have_value(spec["target"])
                user.page.evaluate(RETYPE_ALL)
                jobs.append(user.submit())
                http.post(f"/v1/jobs/{jobs[-1]['id']}/cancel")
                if len(jobs) == 1:
                    user.link("Run again with changes").click()
            user.sees("Run again with changes")
            assert [job["sent"] for job in jobs] == [spec | of_dataset] * 2
            assert jobs[0]["spec"] == jobs[1]["spec"]


def test_corrected_types_add_up_and_the_set_up_survives_a_step_back(visit, service_url, http):
    dataset = upload(http, table().assign(floor=[1, 2] * 50, zone=[3, 4, 5, 6] * 25))
    with visit(f"{service_url}/#/datasets/{dataset['id']}") as user:
        user.field("Type of floor").select_option("category")
        user.press("Apply the corrections")
        user.sees("read with your corrections")
        user.set_up("y", "ridge")
        user.field("Name of the job").fill("Kept")
        user.link("Data").click()
        user.field("Type of zone").select_option("category")
        user.link("Set up a job").click()
        expect(user.field("Name of the job")).to_have_value("Kept")
        job = user.submit()
    read = body(http.get(f"/v1/datasets/{job['dataset_id']}"))
    assert [column["type"] for column in read["columns"][-2:]] == ["category"] * 2
    assert (job["spec"]["name"], job["spec"]["candidates"]) == ("Kept", [{"learner": "ridge"}])


def test_own_candidates_stand_alone_and_take_numbers_as_people_type_them(visit, service_url, http):
    with visit(f"{service_url}/#/datasets/{upload(http)['id']}") as user:
        user.set_up("y", "ridge")
        user.field("Add a setting").select_option("alpha")
        user.field("alpha").fill(".1, 2., +3, 1e1")
        user.sees("4 candidates, in 40 fits")
        spec = user.submit()["spec"]
    assert (spec["auto"], spec["candidates"]) == (False, [{"learner": "ridge", "alpha": [0.1, 2, 3, 10]}])
    assert spec["metric"] == "rmse"


def test_the_test_part_keeps_groups_whole_and_leaves_no_dataset_behind(setting_up, http):
    dataset = upload(http, frame := visits(), name="Visits in order")
    spec = RIDGE | {"group_column": "patient", "validation": {"scheme": "time_series", "time_column": "day"}}
    with setting_up(dataset, spec) as user:
        user.page.get_by_label("for a final test").check()
        jobs = [user.submit()]
        user.link("Run again with changes").click()
        jobs.append(user.submit())
    assert body(http.get("/v1/history/datasets", params={"search": "visits order"}))["total"] == 1
    for job in jobs:
        rows = body(http.get(f"/v1/jobs/{job['id']}/test-rows"))["rows"]
        assert len(rows) == 32
        assert set(frame.patient[rows]).isdisjoint(frame.patient.drop(rows))


def test_a_sheet_is_chosen_from_a_list(visit, service_url):
    with visit(f"{service_url}/") as user:
        user.drop(workbook(March=table(30), April=table(40), May=table(50)), "months.xlsx")
        user.field("Sheet").select_option("April")
        user.audit()
        user.press("Read this sheet")
        user.sees("40 rows × 4 columns · sheet April")
        user.unfold("Correct the reading")
        user.field("Sheet").select_option("May")
        user.press("Read the file again")
        user.sees("50 rows × 4 columns · sheet May")


def test_a_refusal_names_its_control_and_offers_a_way_on(setting_up, http):
    dataset = upload(http, table(60).assign(y=["rare", *["a", "b"] * 29, "a"]))
    spec = {"target": "y", "candidates": [{"learner": "lda"}], "test": {"fraction": 0.2}}
    with setting_up(dataset, spec | {"validation": {"scheme": "holdout"}}, refusals=(422,)) as user:
        user.sees("Keep the classes' shares: a class has only one row")
        expect(user.main.locator(".signs")).not_to_contain_text("stratify")
        user.main.locator(".signs button").click()
        user.sees("1 candidate, in ")
        assert user.submit()["spec"]["test"] == spec["test"]


def test_what_was_chosen_unasked_is_told_in_the_pages_words_and_can_be_overruled(setting_up, http):
    with setting_up(upload(http, visits().drop(columns="day")), RIDGE) as user:
        user.sees("if the rows are independent, set Groups: None")
        user.start()
        user.sees("What Foldwise chose")
        user.link("Take the rows as independent, and run again").click()
        assert user.submit()["spec"]["group_column"] is False


def test_a_remedy_that_would_be_refused_is_not_offered(setting_up, http):
    # The dates have a gap, so they cannot be named as the time; and the leak is the only feature.
    frame = visits().assign(y=np.arange(160.0), leak=lambda rows: 2 * rows.y)
    frame.loc[5, "day"] = None
    spec = RIDGE | {"group_column": False, "features": ["leak"]}
    with setting_up(upload(http, frame), spec, refusals=(422,)) as user:
        user.sees("Shuffled folds train on the future")
        expect(user.page.locator("[aria-busy=true]")).to_have_count(0)
        expect(user.main.locator(".signs .notice")).to_have_count(2)
        expect(user.main.locator(".signs button")).to_have_count(0)


def test_on_a_phone_the_warning_of_a_leak_comes_before_start(setting_up, http):
    with setting_up(upload(http, table().assign(leak=lambda rows: 2 * rows.y)), RIDGE, **NARROW) as user:
        remedy, start = (user.page.get_by_role("button", name=name) for name in ("Leave out “leak”", "Start"))
        assert remedy.bounding_box()["y"] < start.bounding_box()["y"]


def test_the_progress_bar_never_goes_back(visit, service_url, http):
    job = body(http.post("/v1/jobs", json=RIDGE | {"dataset_id": upload(http)["id"]}, params={"wait": 60}), 202)
    rounds, seen = iter([(0, 4), (3, 4), (4, 12), (11, 12), (12, 40), (30, 40)]), []

    def answer(route):
        seen.extend(user.main.locator("progress").evaluate_all("bars => bars.map(bar => bar.position)"))
        done, total = next(rounds, (None, None))
        running = {"ended_at": None, "status": "running", "progress": {"done": done, "total": total}}
        route.fulfill(json=job | running if total else job)

    with visit(f"{service_url}/") as user:
        user.page.route(lambda url: url.partition("?")[0].endswith(f"/v1/jobs/{job['id']}"), answer)
        user.page.goto(f"{service_url}/#/jobs/{job['id']}")
        user.sees("What to worry about")
    assert seen == sorted(seen)
    assert len(set(seen)) >= 5
