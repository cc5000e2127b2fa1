"""joblib and skops hold every g, and ONNX and JSON are offered only for those that they hold."""

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.export.readers.from_skops import TRUSTED
from foldwise.learners import LEARNERS
from tests.export.loading import exports_of

PICKLES, ALL = {"joblib", "skops"}, {"joblib", "skops", "onnx", "json"}


def shop(rows=120, classes=False):
    random = np.random.default_rng(0)
    when = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700 * 24, rows), "h")
    glad, member, branch = random.random(rows) < 0.5, random.random(rows) < 0.5, random.integers(0, 12, rows)
    x, words = random.normal(size=rows), np.array(["shop", "staff", "queue", "door", "price", "shelf", "till"])
    y = np.exp((x + 2 * glad + member + np.sin(branch) + when.month.to_numpy() / 6 + random.normal(size=rows)) / 4)
    return pd.DataFrame(
        {
            "x": np.where(random.random(rows) < 0.1, np.nan, x),
            "when": when.strftime("%d/%m/%Y %H:%M"),
            "remark": [
                f"the {' and the '.join(random.choice(words, 4))} were {['poor', 'lovely'][int(k)]}" for k in glad
            ],
            "member": member,
            "branch": 1000 + 37 * branch,
            "weight": [f"{value} kg" for value in random.integers(1, 90, rows)],
            "engine": random.choice(["190Nm@ 2000rpm", "250Nm@ 1500rpm", "113Nm@ 4200rpm", "90Nm@ 3500rpm"], rows),
            "y": np.where(y > np.median(y), "yes", "no") if classes else y,
        }
    )


RIDGE, LOGISTIC = {"learner": "ridge"}, {"learner": "logistic_regression"}
TREE = {"learner": "decision_tree", "max_depth": 3}
CASES = {
    "many levels": ({"candidates": [RIDGE | {"max_levels": 3}]}, ALL),
    "dates and svd": ({"candidates": [RIDGE | {"dates": "parts", "text": "svd", "text_components": 3}]}, PICKLES),
    "tfidf": ({"candidates": [LOGISTIC | {"text": "tfidf", "select": 20}]}, PICKLES),
    "target encoding": ({"candidates": [RIDGE | {"categories": "target", "codes": "both"}]}, PICKLES),
    "numbers": (
        {
            "candidates": [
                RIDGE | {"missing": "indicator", "distribution": "normal", "splines": 3, "quantities": "both"}
            ]
        },
        PICKLES,
    ),
    "selection": ({"candidates": [RIDGE | {"select": 2}]}, PICKLES),
    "target transform": ({"candidates": [RIDGE | {"target_transform": "log1p_standard"}]}, PICKLES),
    "native": (
        {
            "candidates": [
                {"learner": "hist_gradient_boosting", "categories": "native", "missing": "native", "max_iter": 3}
            ]
        },
        PICKLES,
    ),
}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.weight.. .kg. was taken off")
@pytest.mark.parametrize("case", CASES)
def test_each_format_on_offer_predicts_from_the_raw_file_and_the_others_are_refused(case, tmp_path):
    (spec, formats), path = CASES[case], tmp_path / "shop.csv"
    shop(classes=spec["candidates"][0]["learner"] == "logistic_regression").to_csv(path, index=False)
    selection = foldwise.select(path, target="y", validation={"folds": 3}, **spec)
    card, expected = selection.card(), selection.predict(path)["prediction"].tolist()
    raw = pd.read_csv(path)[[column.name for column in card.inputs]]
    exports = exports_of(selection, tmp_path)
    assert set(exports) == formats
    for format in PICKLES:
        assert exports[format](raw)[0].tolist() == pytest.approx(expected)
    for format in ALL - formats:
        with pytest.raises(foldwise.InvalidInput, match="Use one of joblib, skops"):
            selection.export(tmp_path / f"refused.{format}")
    assert card.size_bytes == pytest.approx((tmp_path / "model.joblib").stat().st_size, rel=0.05)
    assert card.prediction_seconds > 0


def test_the_card_lists_only_the_columns_that_g_uses():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(80, 5)), columns=list("abcde")).assign(y=lambda rows: rows.b - rows.d)
    selection = foldwise.select(frame, target="y", validation={"folds": 2}, candidates=[RIDGE | {"select": 2}])
    assert [column.name for column in selection.card().inputs] == ["b", "d"]


def test_the_skops_snippet_trusts_every_learner_and_nothing_that_calls_other_code():
    assert {name for learner in LEARNERS.values() for name in learner.trusted_types} <= set(TRUSTED)
    callers = ("methodcaller", "eval", "exec", "apply", "pipe", "query", "vectorize", "frompyfunc", "load", "read_")
    assert [name for name in TRUSTED if name.rpartition(".")[2].startswith(callers)] == []
