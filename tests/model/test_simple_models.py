"""`one_se` under `auto`, and a linear model's coefficients in its columns' own units."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.linear_model import LogisticRegression

import foldwise
from foldwise.errors import InvalidInput
from tests.app.calls import body
from tests.app.conftest import make_api  # noqa: F401
from tests.export.loading import served
from tests.jobs import mixed


def patients(rows=300):
    """Of ten columns, `age` and `smoker` matter."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(100, 15, (rows, 8)), columns=[f"marker_{each}" for each in range(8)])
    table["age"], table["smoker"] = random.normal(55, 12, rows), random.choice(["no", "<b>yes"], rows, p=[0.6, 0.4])
    return table.assign(y=0.12 * (table.age - 55) + 2.5 * (table.smoker != "no") + random.logistic(size=rows) - 1)


def diagnosed():
    return patients().assign(y=lambda table: np.where(table.y > 0, "ill", "well"))


@pytest.mark.parametrize("table", [diagnosed(), patients().assign(y=lambda table: 1e6 * table.y)])
def test_auto_ends_with_a_sparse_model_and_says_what_that_cost(table):
    metric = "mse" if table.y.dtype == float else "log_loss"
    selection = foldwise.select(
        table, target="y", metric=metric, rule="one_se", effort="quick", validation={"folds": 3}
    )
    result, lowest = selection.result, min(selection.candidates, key=lambda each: each.e_cv or np.inf)
    assert result.ensemble is None
    assert {"age", "smoker"} <= set(selection.coefficients().column.dropna())
    assert selection.card().coefficients.count <= 5
    cost = result.simplicity_cost
    assert (cost.first, cost.second) == (result.best.index, lowest.index)
    assert cost.difference == pytest.approx(result.best.e_cv - lowest.e_cv)
    assert 0 < cost.difference <= lowest.std_error
    assert "for the best" in str(selection)


def test_odds_ratios_equal_those_of_a_plain_fit_to_the_raw_columns(tmp_path):
    table = diagnosed()[["age", "smoker", "y"]]
    block = {"learner": "logistic_regression", "lambda": 0}
    selection = foldwise.select(table, target="y", positive_label="ill", candidates=[block], validation={"folds": 2})
    plain = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    plain.fit(np.c_[table.age, table.smoker != "no"], table.y == "ill")
    found = selection.coefficients()
    assert list(found.term) == ["(intercept)", "age", "smoker = <b>yes"]
    assert (found.reference[2], set(found.label)) == ("no", {"ill"})
    assert list(found.coefficient) == pytest.approx([*plain.intercept_, *plain.coef_[0]], rel=1e-6)
    assert list(found.odds_ratio[1:]) == pytest.approx(np.exp(plain.coef_[0]), rel=1e-6)
    selection.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.search(r"smoker = &lt;b&gt;yes</bdi> <bdi[^>]*>against no</bdi>", page)
    assert f">{found.odds_ratio[2]:.4g}</" in page


@pytest.mark.parametrize(
    ("classes", "block", "scale", "undo"),
    [
        (0, {"learner": "ridge", "scale": "minmax", "missing": "indicator"}, "target", np.asarray),
        (0, {"learner": "lasso", "alpha": 0.01, "select": 3, "target_transform": "standard"}, "target", np.asarray),
        (0, {"learner": "ridge", "target_transform": "log1p_standard", "distribution": "clipped"}, "log1p", np.expm1),
        (0, {"learner": "ridge", "target_transform": "log", "extrapolation": "clip"}, "log1p", np.expm1),
        (0, {"learner": "glm", "alpha": 0.01}, "log", np.exp),
        *(
            (3, {"learner": name}, "log_odds", None)
            for name in ("logistic_regression", "lda", "multinomial_nb", "nb_logistic")
        ),
    ],
)
def test_the_coefficients_alone_give_the_models_predictions(classes, block, scale, undo):
    table = mixed(90, classes)
    table = table if classes else table.assign(y=np.exp(table.y / 2))
    selection = foldwise.select(table, target="y", candidates=[block], validation={"folds": 2})
    found, sums = selection.card().coefficients, {}
    for each in found.terms:
        if each.column is None:
            values = np.ones(len(table))
        elif each.level:
            values = table[each.column].fillna("(missing)") == each.level
        else:
            cells = table[each.column]
            values = cells.isna() if each.term.endswith("is missing") else cells.fillna(cells.median())
        sums[each.label] = sums.get(each.label, 0) + each.coefficient * np.asarray(values, float)
    assert found.scale == scale
    if classes:
        probabilities = special.softmax(np.c_[np.zeros(len(table)), sums["mid"], sums["top"]], axis=1)
        assert probabilities == pytest.approx(selection.model.predict_proba(table))
    else:
        unit = table.y.median() if block.get("target_transform") == "log" else 1
        assert unit == 1 or f"/ {unit:.10g})" in found.note
        assert unit * undo(sums[None]) == pytest.approx(selection.model.predict(table))


@pytest.mark.parametrize(
    "block", [{"learner": "ridge", "splines": 3}, {"learner": "decision_tree"}, {"learner": "constant"}]
)
def test_a_model_that_is_not_linear_in_its_columns_has_none(block):
    selection = foldwise.select(mixed(), target="y", candidates=[block], validation={"folds": 2})
    assert selection.card().coefficients is None
    with pytest.raises(InvalidInput, match="not linear"):
        selection.coefficients()


def test_a_service_gives_the_same_card_and_the_cost_of_simplicity(make_api):  # noqa: F811
    api = make_api()
    table, block = diagnosed()[["age", "smoker", "y"]], {"learner": "logistic_regression", "C": [0.01, 1]}
    spec = {"target": "y", "candidates": [block], "rule": "one_se", "monotone": {"age": "increasing"}}
    spec |= {"positive_label": "ill", "validation": {"folds": 2}}
    job, local = served(api, table.to_csv(index=False), **spec), foldwise.select(table, spec)
    card = body(api.get(f"{job}/model/card"))
    assert card["monotone"] == {"age": "increasing"}
    ratios = [each["odds_ratio"] for each in card["coefficients"]["terms"][1:]]
    assert ratios == pytest.approx(list(local.coefficients().odds_ratio[1:]))
    assert body(api.get(job))["result"]["simplicity_cost"] == pytest.approx(local.result.simplicity_cost.model_dump())
