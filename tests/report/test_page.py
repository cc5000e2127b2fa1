import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.analysis.reasons.overall import reasons_of
from foldwise.learners import LEARNERS
from foldwise.planning.plan import plan_job
from foldwise.report.formatting import number
from foldwise.report.headline import Tested as MadeTest
from foldwise.report.sections.model import model_section
from foldwise.report.verdict import verdict
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Evaluation
from foldwise.schemas.spec import Spec
from tests.report.reports import AWKWARD, awkward_frame, finished, generated, parsed

FEATURES = ["noise", "weak", "strong"]


@pytest.fixture(scope="module")
def regression():
    candidates = [
        {"learner": "ridge", "alpha": [0, 0.1, 10, 1000]},
        {"learner": "decision_tree", "max_depth": [1, 2, None]},
        {"learner": "linear_regression", "transform": "polynomial", "degree": [2, 7]},
    ]
    return finished(generated(), candidates=candidates, e_in=True, diagnostics=["learning_curve", "holdout_curve"])


@pytest.fixture(scope="module")
def page(regression):
    return parsed(regression.html())


@pytest.fixture(scope="module")
def small():
    return finished(generated(), candidates=[{"learner": "ridge"}])


def test_it_opens_with_the_verdict(regression, page):
    first, found = page.all("section")[0], verdict(regression.conclusion.result, regression.job_data.spec)
    assert all(sentence in first.text for sentence in (found.model, found.expect, found.baseline))
    assert "95% interval" in found.expect


def test_a_regression_leads_with_its_misses_in_the_targets_units():
    frame = generated().eval("y = y * 1e5")
    answer = parsed(finished(frame, candidates=[{"learner": "ridge"}]).html()).by_id("answer")
    model, folds = make_pipeline(StandardScaler(), Ridge()), KFold(3, shuffle=True, random_state=0)
    half, most = np.quantile(abs(frame.y - cross_val_predict(model, frame[FEATURES], frame.y, cv=folds)), [0.5, 0.9])
    first, second, _ = (each.text for each in answer.all("b")[:3])
    assert (first, second.split()[-1]) == (f"{half:,.0f}", "billion")
    assert f"were within {half:,.0f}, and nine in ten within {most:,.0f}" in answer.text


def test_weighted_figures_say_so():
    job = finished(generated().assign(w=np.arange(1, 121)), weight_column="w", candidates=[{"learner": "ridge"}])
    page = parsed(job.html())
    for words in ("Expected weighted mean squared error", "expect a weighted mean", "gives a weighted", "by “w”"):
        assert words in page.by_id("answer").text
    assert "weighted mean squared error" in page.by_id("leaderboard").text


def test_long_class_names_keep_what_tells_them_apart_and_the_worst_classes_come_first():
    frame = generated(240, classes=12)
    frame["y"] = "Customer complaint about " + frame.y + " or something related"
    page = parsed(finished(frame, candidates=[{"learner": "lda"}]).html())
    assert {f"…c{code:02}…" for code in range(12)} <= set(page.plots["Confusion matrix"].labels)
    recalls = [float(row[2].rstrip("%")) for row in page.by_id("held-out").rows]
    assert recalls == sorted(recalls) != sorted(recalls, reverse=True)


def test_it_needs_no_other_file_and_its_plots_share_no_id(page):
    assert not page.all("script")
    addresses = [each.attributes[name] for each in page.all() for name in ("href", "src") if name in each.attributes]
    ids = [each.attributes["id"] for each in page.all() if "id" in each.attributes]
    assert len(ids) == len(set(ids))
    assert set(addresses) <= {"data:,", *(f"#{name}" for name in ids)}


def test_the_leaderboard_lists_every_candidate_and_marks_those_not_ruled_out(regression, page):
    ranked = sorted(regression.conclusion.candidates, key=lambda each: each.rank)
    rows = page.by_id("leaderboard").rows
    assert [row[2] for row in rows] == [number(each.e_cv) for each in ranked]
    assert rows[0][1].endswith("best")
    assert [row[1].endswith("not ruled out") for row in rows[1:]] == [not each.ruled_out for each in ranked[1:]]
    assert {each.ruled_out for each in ranked[1:]} == {True, False}


def test_each_key_that_varied_has_a_plot_with_room_for_zero_and_null(page):
    plots = page.by_id("parameters").plots
    assert set(plots) == {"By learner", "By alpha", "By max_depth", "By degree"}
    assert {"0", "0.1", "1,000", "alpha (log scale)"} <= set(plots["By alpha"].labels)
    assert "null" in plots["By max_depth"].labels
    assert "training error" in plots["By alpha"].text


def test_a_wild_candidate_goes_off_the_scale_instead_of_flattening_the_rest(page):
    assert "off the scale" in page.plots["By degree"].text
    assert "off the scale" in page.plots["All 9, by rank"].text


def test_only_the_diagnostics_that_ran_are_drawn(page, small):
    assert set(page.by_id("diagnostics").plots) == {"Learning curve", "The error over the holdout size"}
    alone = parsed(small.html())
    assert alone.by_id("diagnostics") is alone.by_id("parameters") is None


def test_the_weights_are_scikit_learns_and_the_columns_stand_in_the_order_of_their_effect(small):
    frame, plots = generated(), parsed(small.html()).plots
    weights = make_pipeline(StandardScaler(), Ridge()).fit(frame[FEATURES], frame.y)[-1].coef_
    named = [text for name, weight in zip(FEATURES, weights, strict=True) for text in (number(weight, 3), name)]
    assert plots["Weights"].labels[-6:] == named[::-1]


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_shows_its_weights_or_says_how_to_see_what_it_relies_on(learner):
    quick = {"n_estimators": 5, "max_iter": 20, "T": 50, "alpha": 0.01, "learning_rate_init": 0.05}
    keys = {key.name: quick[key.name] for key in LEARNERS[learner].parameters if key.name in quick}
    positive = generated().assign(y=lambda rows: rows.y - rows.y.min() + 1)
    frame = generated(classes=2) if "classification" in LEARNERS[learner].tasks else positive
    job = finished(frame, candidates=[{"learner": learner, **keys}], validation={"scheme": "holdout"})
    found = model_section(job.job_data, job.model)
    if LEARNERS[learner].is_linear:
        assert found.weights.largest[0].name == "strong"
    else:
        assert found.weights or ("no column" if learner == "constant" else "reasons") in found.note


def test_the_spec_in_the_page_repeats_the_job(regression, page):
    spec = Spec.model_validate(json.loads(page.all("pre")[0].text))
    assert plan_job(spec, regression.job_data.table).spec == regression.job_data.spec
    assert regression.job_data.table.profile.content_hash in page.by_id("repeat").text


def test_the_confusion_matrix_and_roc_are_those_of_scikit_learns_held_out_predictions():
    frame = generated(classes=2)
    frame.loc[:9, "y"] = "c01"
    gappy = pd.concat([frame[:5].assign(y=None), frame])
    job = finished(gappy, metric="roc_auc", candidates=[{"learner": "logistic_regression", "C": 1}])
    page = parsed(job.html())
    model, folds = (
        make_pipeline(StandardScaler(), LogisticRegression()),
        StratifiedKFold(3, shuffle=True, random_state=0),
    )
    rarer = cross_val_predict(model, frame[FEATURES], frame.y, cv=folds, method="predict_proba")[:, 0]
    counts = metrics.confusion_matrix(frame.y, np.where(rarer > 0.5, "c00", "c01"))
    assert page.plots["Confusion matrix"].labels[-4:] == [str(count) for count in counts.ravel()]
    assert f"AUC {metrics.roc_auc_score(frame.y == 'c00', rarer):.3f} for “c00”" in page.plots["ROC"].text
    assert "Stated probability of “c00”" in page.plots["Calibration"].labels
    recalls = {row[0]: row[2] for row in page.by_id("held-out").rows}
    assert recalls["c00"] == f"{counts[0, 0] / counts[0].sum():.1%}"
    assert "the chance that the model ranks a row of “c00” above" in page.by_id("answer").text


def test_without_probabilities_there_is_no_calibration_and_repeats_count_each_row_once():
    job = finished(generated(classes=3), candidates=[{"learner": "svm"}], validation={"folds": 2, "repeats": 2})
    held_out = parsed(job.html()).by_id("held-out")
    assert set(held_out.plots) == {"Confusion matrix", "ROC"}
    assert [row[1] for row in held_out.rows] == ["40"] * 3


def test_too_many_classes_for_a_matrix_give_the_commonest_confusions():
    page = parsed(finished(generated(400, classes=40), candidates=[{"learner": "lda"}]).html())
    assert re.fullmatch(r"c\d\d taken for c\d\d", page.plots["The commonest confusions"].labels[-2])
    assert len(page.by_id("held-out").rows) == 40


def test_warnings_come_gravest_first_and_a_test_stands_beside_the_estimates(small):
    notices = [Notice(code=code, message=f"About {code}.") for code in ("brand_new", "id_column", "target_leak")]
    reused = Evaluation(e_test=1.25, low=1, high=2, rows=30, notices=[Notice(code="test_reused", message="Again.")])
    page = parsed(small.html(notices=notices, tests=[MadeTest("march.csv", reused)]))
    said = [each.text for each in page.by_id("warnings").all("p")]
    assert said.index("About target_leak.") < said.index("Again.") < said.index("About brand_new.")
    assert "About id_column." not in said
    assert "About id_column." in page.by_id("data").text
    assert page.by_id("estimates").labels[-2:] == ["Tested on march.csv (95%)", "1.250"]


def test_a_test_far_worse_than_expected_is_a_warning(small):
    def warning(low):
        test = MadeTest("later.csv", Evaluation(e_test=9, low=low, high=12, rows=30, notices=[]))
        return parsed(small.html(tests=[test])).by_id("warnings").text

    assert "The test went worse" not in warning(low=1)
    assert "The test went worse than expected" in warning(low=6)


def test_users_text_stays_text_in_the_page_and_its_plots():
    job = finished(awkward_frame(), target=AWKWARD[0], name=AWKWARD[1], candidates=[{"learner": "logistic_regression"}])
    reasons = reasons_of(job.job_data, job.model)
    page = parsed(job.html(AWKWARD[1], reasons, notices=[Notice(code="odd", message=AWKWARD[0])]))
    shown = [" ".join(name.split()) for name in AWKWARD]
    assert not page.all("script") + page.all("img")
    assert page.all("h1")[0].text == AWKWARD[1]
    assert {row[0] for row in page.by_id("data").rows} == {row[0] for row in page.by_id("held-out").rows} == set(shown)
    assert set(shown[1:]) <= set(page.plots["Importances"].labels)


def test_a_large_table_and_grid_make_a_small_page():
    alphas = {"from": 0.001, "to": 1e6, "count": 300, "log": True}
    job = finished(
        generated(100_000), candidates=[{"learner": "ridge", "alpha": alphas}], validation={"scheme": "holdout"}
    )
    html = job.html()
    assert len(html.encode()) < 800_000
    assert len(parsed(html).by_id("leaderboard").rows) == 300


@pytest.mark.parametrize(
    ("y", "spec"),
    [
        ([1.0, 2.0, 4.0], {"validation": {"scheme": "loo"}, "metric": "r2"}),
        ([1e150, -1e150, 3e149, 0.0], {"validation": {"scheme": "holdout"}, "metric": "mae"}),
        ([True, True, False, False], {"validation": {"scheme": "holdout", "size": 1, "shuffle": False}}),
    ],
)
def test_a_tiny_table_still_gets_a_report(y, spec):
    frame = pd.DataFrame({"x": np.arange(len(y)) ** 2, "y": y})
    page = parsed(finished(frame, candidates=[{"learner": ["constant", "ridge"]}], **spec).html())
    assert page.by_id("held-out").plots
    assert not re.search(r"\b(nan|inf|None)\b", page.all("main")[0].text)


def test_reports_drawn_at_once_are_the_same_to_the_byte(small):
    with ThreadPoolExecutor(2) as threads:
        assert len(set(threads.map(lambda _: small.html(), range(2)))) == 1


def test_an_ensembles_members_threshold_calibration_sets_and_other_metrics_are_told():
    frame = generated(300, classes=2).assign(
        y=lambda rows: np.where(rows.strong + rows.weak**2 + rows.noise > 1, "a", "b")
    )
    blocks = [{"learner": "lda"}, {"learner": "decision_tree", "max_depth": 4}, {"learner": "knn"}]
    decisions = {"threshold": {"min_recall": 0.9}, "calibrate": True, "interval": 0.9, "also": ["roc_auc"]}
    job = finished(frame, candidates=blocks, metric="brier", ensemble=True, positive_label="a", **decisions)
    result, page = job.conclusion.result, parsed(job.html(reasons=reasons_of(job.job_data, job.model)))
    said, auc = page.by_id("decisions").text, result.metrics["roc_auc"]
    assert [row[1] for row in page.by_id("model").rows] == [f"{each.weight:.1%}" for each in result.ensemble.members]
    assert f"a weighted mean of {len(result.ensemble.members)} of the 3 candidates" in page.by_id("answer").text
    assert f"predicts “a” where its probability is at least {number(result.threshold, 3)}" in said
    assert ("a recall of at least 90.0%" in said, "Calibration." in said) == (True, True)
    assert f"they held it for {result.interval.covered:.1%}" in said
    assert f"{auc.value:.3f}95% interval: {auc.low:.3f} to {auc.high:.3f}" in said
    assert {"Precision and recall by threshold", "Importances"} <= set(page.plots)
    assert float({row[0]: row[2] for row in page.by_id("held-out").rows}["a"].rstrip("%")) >= 90
