"""Nothing that a person says on the way to Start is lost, and no refusal is a dead end."""

import re
from collections import Counter

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.app.calls import RIDGE, body, table, upload
from tests.workbench.visiting import NARROW, setup_address, visits, workbook

pytestmark = pytest.mark.service


@pytest.fixture
def setting_up(visit, service_url):
    return lambda dataset, spec, **options: visit(setup_address(service_url, dataset["id"], spec), **options)


def types_of(http, dataset_id):
    return {column["name"]: column["type"] for column in body(http.get(f"/v1/datasets/{dataset_id}"))["columns"]}


def test_corrected_types_add_up(visit, service_url, http):
    dataset = upload(http, table().assign(floor=[1, 2] * 50, zone=[3, 4, 5, 6] * 25))
    with visit(f"{service_url}/#/datasets/{dataset['id']}") as user:
        for name in ("floor", "zone"):
            user.field(f"Type of {name}").select_option("category")
            user.press("Apply the corrections")
            expect(user.main.locator(".pending")).to_have_count(0)
        types = types_of(http, re.search(r"datasets/(\w+)", user.page.url)[1])
    assert (types["floor"], types["zone"]) == ("category", "category")


def test_going_on_applies_a_type_that_was_only_chosen(visit, service_url, http):
    with visit(f"{service_url}/#/datasets/{upload(http, table().assign(floor=[1, 2] * 50))['id']}") as user:
        user.field("Type of floor").select_option("category")
        user.set_up("y", "ridge")
        assert types_of(http, user.submit()["dataset_id"])["floor"] == "category"


def test_the_set_up_survives_a_step_back_by_the_link_and_by_the_browser(visit, service_url, http):
    with visit(f"{service_url}/#/datasets/{upload(http, table().assign(floor=[1, 2] * 50))['id']}") as user:
        user.set_up("y", "ridge")
        user.field("Name of the job").fill("Kept")
        user.page.go_back()
        user.link("Set up a job").click()
        expect(user.field("Name of the job")).to_have_value("Kept")
        user.link("Data").click()
        user.field("Type of floor").select_option("category")
        user.link("Set up a job").click()
        expect(user.field("Name of the job")).to_have_value("Kept")
        assert user.submit()["spec"]["candidates"] == [{"learner": "ridge"}]


def test_own_candidates_are_not_mixed_with_the_automatic_search(visit, service_url, http):
    with visit(f"{service_url}/#/datasets/{upload(http)['id']}/setup") as user:
        user.field("Column to predict").select_option("y")
        user.unfold("Your own candidates")
        user.field("Add a learner").select_option("ridge")
        user.sees("Search1 candidate, in 10 fits")


def test_numbers_are_taken_as_people_type_them(setting_up, http):
    with setting_up(upload(http), RIDGE) as user:
        user.unfold("Your own candidates")
        user.field("alpha").fill(".1, 2., +3, 1e1")
        assert user.submit()["spec"]["candidates"] == [{"learner": "ridge", "alpha": [0.1, 2, 3, 10]}]


@pytest.fixture(scope="module")
def tested_visits(visit, service_url, http):
    """A dataset of 41 patients, a job with a test part, groups and time, and the job that "Run again" makes of it."""
    dataset = upload(http, visits(41), name="Visits in order")
    spec = RIDGE | {"group_column": "patient", "validation": {"scheme": "time_series", "time_column": "day"}}
    with visit(setup_address(service_url, dataset["id"], spec)) as user:
        user.page.get_by_label("for a final test").check()
        first = user.submit()
        user.link("Run again with changes").click()
        return dataset, [first, user.submit()]


def kept_aside(http, job) -> list[int]:
    return body(http.get(f"/v1/jobs/{job['id']}/test-rows"))["rows"]


def test_the_test_part_keeps_groups_whole(tested_visits, http):
    for job in tested_visits[1]:
        visits_of_patient = Counter(row // 4 for row in kept_aside(http, job))
        assert set(visits_of_patient.values()) == {4}


def test_the_test_part_leaves_no_dataset_behind(tested_visits, http):
    assert body(http.get("/v1/history/datasets", params={"search": "visits order"}))["total"] == 1


def test_a_dataset_lists_its_jobs_with_a_test_part(tested_visits, visit, service_url):
    with visit(f"{service_url}/#/datasets/{tested_visits[0]['id']}") as user:
        user.link("Its jobs").click()
        expect(user.link("Predicting y")).to_have_count(2)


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


def test_a_refusal_names_its_control_and_one_button_answers_all_its_causes(setting_up, http):
    spec = RIDGE | {"validation": {"folds": 500}, "weight_column": "a"}
    with setting_up(upload(http), spec, refusals=(422,)) as user:
        user.sees(re.compile("(Folds|Weights): "))
        expect(user.main.locator(".notice")).not_to_contain_text(re.compile("validation.folds|weight_column"))
        user.page.get_by_role("button", name=re.compile("Reset .*, and reset ")).click()
        user.sees("3 candidates, in 30 fits")


def test_a_class_of_one_row_leaves_a_way_to_start(setting_up, http):
    dataset = upload(http, table(60).assign(y=["rare", *["a", "b"] * 29, "a"]))
    spec = {"target": "y", "candidates": [{"learner": "lda"}], "validation": {"scheme": "holdout"}}
    with setting_up(dataset, spec, refusals=(422,)) as user:
        user.sees("only one row")
        user.page.get_by_label("for a final test").check()
        user.main.locator(".notice button").click()
        user.sees("1 candidate, in ")
        assert user.submit()["spec"]["test"]["fraction"] == 0.2


def test_what_was_chosen_unasked_is_told_in_the_pages_words_and_can_be_overruled(setting_up, http):
    with setting_up(upload(http, visits().drop(columns="day")), RIDGE) as user:
        user.sees("if the rows are independent, set Groups: None")
        user.start()
        user.sees("What Foldwise chose")
        user.link("Take the rows as independent, and run again").click()
        assert user.submit()["spec"]["group_column"] is False


def test_a_remedy_that_would_be_refused_is_not_offered(setting_up, http):
    # The dates have a gap, so they cannot be named as the time; and the leak is the only feature.
    frame = visits().drop(columns="patient").assign(y=np.arange(160.0), leak=lambda rows: 2 * rows.y)
    frame.loc[5, "day"] = None
    spec = RIDGE | {"features": ["leak"]}
    with setting_up(upload(http, frame), spec, refusals=(422,)) as user:
        user.sees("Shuffled folds train on the future")
        expect(user.page.locator("[aria-busy=true]")).to_have_count(0)
        expect(user.main.locator(".notice button")).to_have_text([])
        expect(user.main.locator(".signs .notice")).to_have_count(2)


def test_on_a_phone_the_warning_of_a_leak_comes_before_start(setting_up, http):
    with setting_up(upload(http, table().assign(leak=lambda rows: 2 * rows.y)), RIDGE, **NARROW) as user:
        remedy, start = (user.page.get_by_role("button", name=name) for name in ("Leave out “leak”", "Start"))
        assert remedy.bounding_box()["y"] < start.bounding_box()["y"]
