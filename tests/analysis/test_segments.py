import json

import httpx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import metrics
from typer.testing import CliRunner

import foldwise
from foldwise.analysis.segments.cutting import cut
from foldwise.cli import app
from tests.app.calls import body, problem
from tests.manual.pages import run_examples

LOANS = {
    "target": "y",
    "positive_label": "bad",
    "metric": "roc_auc",
    "exclude": ["work"],
    "validation": {"folds": 3},
    "candidates": [{"learner": "logistic_regression"}],
}
RIDGE = {"target": "y", "validation": {"folds": 3}, "candidates": [{"learner": "ridge"}]}


def loans(rows=1500):
    """The label is pure noise for casual workers."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"debt": random.normal(size=rows), "work": random.choice(["fixed", "own", "<casual>"], rows)})
    odds = np.where(table.work == "<casual>", 0, 3 * table.debt)
    return table.assign(y=np.where(random.logistic(size=rows) < odds, "bad", "good"))


@pytest.fixture(scope="module")
def local():
    return foldwise.select(loans(), LOANS)


def cut_of(values):
    return {part.name: len(part.places) for part in cut(pa.chunked_array([pa.array(values)]))}


def test_numbers_dates_and_levels_are_cut_into_few_segments():
    assert cut_of([*range(100), None]) == {f"{n} to {n + 19}": 20 for n in range(0, 100, 20)} | {"(missing)": 1}
    assert cut_of([0.5, 2.0, 2.0]) == {"0.5": 1, "2": 2}
    assert cut_of([0] * 180 + [*range(1, 21)]) == {"0": 180, "1 to 20": 20}
    assert cut_of([*range(20)] + [99] * 180) == {"0 to 19": 20, "99": 180}
    assert cut_of(pd.date_range("2024-01-01", periods=50, unit="us"))["2024-01-11 to 2024-01-20"] == 10
    levels = cut_of(["z"] * 3 + [f"level {n}" for n in range(500)])
    assert (next(iter(levels)), len(levels), levels["(others)"]) == ("z", 21, 481)
    assert cut_of(pa.nulls(3, pa.float64())) == {"(missing)": 3}


def test_a_column_that_is_no_feature_shows_where_the_model_fails(local):
    held = local.g_held_out().join(loans().work, on="row")
    for each in local.segments(" Work").items:
        own = held[held.work == each.segment]
        assert each.error == pytest.approx(1 - metrics.roc_auc_score(own.actual == "bad", own["probability:bad"]))
        assert (each.flagged, each.actual) == pytest.approx([(own[n] == "bad").mean() for n in ("predicted", "actual")])
        assert (each.rows, each.worse) == (len(own), each.segment == "<casual>")
        assert each.low < each.error < each.high
    assert [(each.error, each.low) for each in local.segments("y").items] == [(None, None)] * 2


def test_the_report_names_it_and_not_the_ranges_of_a_strong_feature(local, tmp_path):
    local.report(tmp_path / "report.html")
    section = (tmp_path / "report.html").read_text().partition('id="segments"')[2].partition("</section>")[0]
    assert "2 columns into 8 segments" in section
    assert "worse in 1 of them" in section
    assert "&lt;casual&gt;" in section


def test_weights_repeats_a_test_part_and_missing_targets_are_allowed_for():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=300), "w": random.uniform(1, 5, 300), "part": np.arange(300) % 3})
    table = table.assign(y=(table.x + random.normal(size=300)).mask(table.index < 9), w=table.w * (table.part > 0))
    keys = {"validation": {"folds": 3, "repeats": 2}, "test": {"fraction": 0.2}, "weight_column": "w", "metric": "rmse"}
    found = foldwise.select(table, RIDGE, **keys)
    held, (weightless, *others) = found.g_held_out().join(table.part, on="row"), found.segments("part").items
    assert (weightless.error, weightless.actual) == (None, None)
    for each in others:
        own = held[held.part == int(each.segment)]
        assert each.rows == own.row.nunique() == len(own) / 2
        assert each.error == pytest.approx(np.average((own.actual - own.predicted) ** 2, weights=own.weight) ** 0.5)
        assert each.predicted == pytest.approx(np.average(own.predicted, weights=own.weight))


@pytest.mark.parametrize("rare", [False, True])
def test_columns_of_noise_seldom_have_a_worse_segment(rare):
    random = np.random.default_rng(1)
    noise = pd.DataFrame(random.integers(10, size=(600, 40))).add_prefix("c")
    table = noise.assign(y=random.random(600) < 0.02 if rare else random.standard_t(4, 600))
    keys = {"metric": "error_rate"} if rare else {}
    found = foldwise.select(table, RIDGE, candidates=[{"learner": "constant"}], group_column=False, **keys)
    assert sum(each.worse for name in noise for each in found.segments(name).items) <= 2


def test_the_manuals_example_has_both_sexes():
    assert [each.rows for each in run_examples("segments")["selection"].segments("sex").items] == [235, 207]


@pytest.mark.service
def test_every_interface_gives_the_same_segments(service_url, local, tmp_path):
    expected = local.segments("work")
    with foldwise.Client(service_url) as client, httpx.Client(base_url=service_url, timeout=60) as http:
        job = client.run(loans(), LOANS)
        found = client.segments(job, "work")
        assert [dict(each) for each in found.items] == [pytest.approx(dict(each)) for each in expected.items]
        assert [each["segment"] for each in body(http.get(f"/v1/jobs/{job.id}/report/segments"))["worse"]] == [
            "<casual>"
        ]
        assert "'work'?" in problem(http.get(f"/v1/jobs/{job.id}/segments?column=wrok"), 422)["detail"]
    printed = CliRunner().invoke(app, ["segments", job.id, "work", "--url", service_url]).stdout
    assert [line.split()[0] for line in printed.splitlines() if "clearly worse" in line] == ["<casual>"]

    loans().to_csv(tmp_path / "loans.csv", index=False)
    flags = ["--spec", json.dumps(LOANS), "--out", str(tmp_path / "out"), "--segments", "work", "--segments", "wrok"]
    ran = CliRunner().invoke(app, ["run", str(tmp_path / "loans.csv"), "--workers", "1", *flags])
    assert (ran.exit_code, "clearly worse" in ran.stdout, "'work'?" in ran.stderr) == (1, True, True)
    (saved,) = json.loads((tmp_path / "out" / "segments.json").read_text())
    assert saved["items"] == [pytest.approx(dict(each)) for each in expected.items]
