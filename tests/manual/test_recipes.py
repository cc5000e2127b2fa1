"""Each recipe runs as written, and shows what its page says that it does."""

import numpy as np
import pytest

from tests.manual.pages import run_examples

pytestmark = pytest.mark.slow


def test_fraud_costs_less_at_the_tuned_threshold():
    made = run_examples("fraud")
    selection, test = made["selection"], made["test"]

    def cost(flagged):
        return np.where(test.outcome == "fraud", 10 * ~flagged, flagged).mean()

    flagged = test.index.isin(made["flagged"].index)
    assert cost(flagged) < cost(selection.predict(test)["probability:fraud"].to_numpy() > 0.5)
    assert selection.result.e_out.low < cost(flagged) < selection.result.e_out.high < selection.result.baseline
    assert (test.outcome == "fraud").mean() == pytest.approx(0.1, abs=0.03)


def test_demand_falls_in_ranges_that_widen_on_busy_days():
    made = run_examples("demand")
    forecast = made["forecast"]
    assert made["covered"] == pytest.approx(made["future"].sold.between(forecast.low, forecast.high).mean())
    assert made["covered"] == pytest.approx(0.9, abs=0.07)
    assert (forecast.high - forecast.low).corr(forecast.prediction) > 0.8


def test_claims_become_the_rate_that_made_them():
    made = run_examples("claims")
    policies = made["policies"]
    np.testing.assert_allclose(made["rate"], made["true_rate"], rtol=0.2)
    assert made["expected_claims"].sum() == pytest.approx(policies.claims.sum())
    totals = policies.groupby("area")[["claims", "years"]].sum()
    for each in made["selection"].segments("area").items:
        assert each.actual == pytest.approx(totals.claims[each.segment] / totals.years[each.segment])
        assert each.predicted == pytest.approx(each.actual, rel=0.03)


def test_text_routes_new_messages():
    assert list(run_examples("text")["routed"].prediction) == ["billing", "delivery"]


def test_genes_that_matter_are_all_that_the_model_needs():
    assert run_examples("genes")["panel"] == ["gene_0", "gene_1", "gene_2"]


def test_monthly_retraining_finds_the_drift_and_replaces_the_model(here):
    made = run_examples("monthly-retraining")
    assert [each.column for each in made["drifted"]] == ["reading"]
    assert made["new"].card().inputs[0].minimum > 0
    assert (here / "model.joblib").exists()


def test_imbalanced_classes_are_found():
    result = run_examples("imbalanced-classes")["selection"].result
    assert result.e_out.high < result.baseline
    assert result.metrics["recall"].value > 0.5


def test_groups_show_that_nothing_was_learnt():
    made = run_examples("groups")
    assert made["leaky"].result.e_out.estimate < 0.05 * made["leaky"].result.baseline
    assert "no_better_than_baseline" in [notice.code for notice in made["honest"].notices]


def test_deploying_gives_the_same_labels(here):
    made = run_examples("deploying")
    assert list(made["labels"]) == list(made["selection"].predict("wines.csv").prediction)
    assert "scikit-learn==" in (here / "requirements.txt").read_text()


def test_coming_from_gridsearchcv_finds_the_same():
    made = run_examples("from-gridsearchcv")
    search, selection = made["search"], made["selection"]
    assert list(selection.leaderboard().sort_values("index").e_cv) == pytest.approx(
        -search.cv_results_["mean_test_score"]
    )
    assert selection.result.best.params["alpha"] == search.best_params_["ridge__alpha"]
