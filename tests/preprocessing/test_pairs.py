import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import TargetEncoder

import foldwise
from foldwise.preprocessing.fitted import fit_steps
from tests.jobs import job_data_of
from tests.preprocessing.graphs import compiled

TREES = {"learner": "lightgbm", "scale": "none"}


@pytest.fixture(scope="module")
def flats():
    """The target follows a ratio and a pair of levels. The other columns are noise."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(1, 3, (600, 5)), columns=["age", "price", "floor", "area", "noise"])
    for name in ("street", "town", "agent", "kind"):
        table[name] = random.choice(list("abcd"), 600)
    return table.assign(y=table.price / table.area + (table.town < "c") * (table.kind < "c"))


def fitted(table, **keys):
    return fit_steps(TREES | keys, job_data_of(table, candidates=[TREES]).training_data).features


def terms_of(features, table):
    """The graph must give the same ones."""
    columns = {name: values.to_numpy() for name, values in table.items()}
    z = features.transform(columns)
    np.testing.assert_array_equal(compiled(features)(columns), z)
    return pd.DataFrame(z, columns=features.get_feature_names_out())


@pytest.mark.parametrize("unit", [1, 1e-12])
def test_arithmetic_pairs_the_numbers_that_matter(flats, unit):
    features = fitted(flats.assign(y=flats.y * unit), arithmetic=2)
    z, a, b = terms_of(features, flats), flats.price, flats.area
    expected = {"(price + area)": a + b, "(price − area)": a - b, "(price × area)": a * b, "(price ÷ area)": a / b}
    pd.testing.assert_frame_equal(z.iloc[:, -4:], pd.DataFrame(expected))
    assert {term.columns for term in features.terms()[-4:]} == {("price", "area")}


def test_arithmetic_stays_finite_in_single_precision_and_keeps_missing_values(flats):
    rows = flats[:4].assign(price=[1, 0, 1e200, np.nan], area=[0, 0, 1e-200, 0])
    ratios = terms_of(fitted(flats, arithmetic=2, missing="native"), rows)["(price ÷ area)"]
    np.testing.assert_array_equal(ratios, [0, 0, 1e30, np.nan])


def test_a_scaled_ratio_stays_within_its_training_range(flats):
    features = fitted(flats, arithmetic=2, scale="minmax")
    assert terms_of(features, flats[:1].assign(area=1e-9))["(price ÷ area)"][0] == pytest.approx(1)


def test_interactions_are_target_means_of_the_pair_that_matters(flats):
    table = flats[(flats.town != "a") | (flats.kind != "d")]  # That pair is new, though both its levels are known.
    encoder = TargetEncoder(smooth=5.0, target_type="continuous").fit((table.town + table.kind).to_frame(), table.y)
    z = terms_of(fitted(table, interactions=2), flats)
    expected = encoder.transform((flats.town + flats.kind).to_frame())[:, 0]
    np.testing.assert_allclose(z["town & kind: the target's mean"], expected)


def test_interactions_do_not_show_a_training_row_its_own_target():
    random = np.random.default_rng(0)
    table = pd.DataFrame({name: [f"l{each}" for each in random.integers(0, 30, 400)] for name in "ab"})
    data = job_data_of(table.assign(y=random.normal(size=400)), candidates=[TREES]).training_data
    training = fit_steps(TREES | {"interactions": 2}, data).training
    assert abs(np.corrcoef(training.z[:, -1], training.y)[0, 1]) < 0.2


def test_category_means_are_those_of_the_training_rows_that_have_the_number(flats):
    table = flats[["price", "town", "y"]].assign(price=flats.price.mask((flats.index % 7 == 0) | (flats.town == "d")))
    rows = table.assign(town=table.town.mask(table.index % 5 == 0, "new"))
    means = rows.town.map(table.groupby("town").price.mean()).fillna(table.price.mean())
    z = terms_of(fitted(table, category_means=3, missing="native"), rows)
    np.testing.assert_allclose(z["mean of price by town"], means)
    np.testing.assert_allclose(z["price − its mean by town"], rows.price - means)


def test_selected_terms_are_made_of_the_columns_that_the_whole_table_ranks_first(flats):
    names = fitted(flats, arithmetic=2, select=1).get_feature_names_out()
    assert list(names) == ["(price ÷ area)"]


def test_a_linear_model_finds_the_formula_and_its_exports_agree(flats, tmp_path):
    block = {"learner": "ridge", "alpha": 0.01, "arithmetic": [None, 2], "interactions": [None, 2], "category_means": 1}
    found = foldwise.select(flats, target="y", candidates=[block], validation={"folds": 3})
    assert (found.result.best.params["arithmetic"], found.result.best.params["interactions"]) == (2, 2)
    assert found.result.best.e_cv < 0.1 * found.candidates[-1].e_cv
    for name in ("model.onnx", "model.skops"):  # An export that predicts otherwise is refused.
        found.export(tmp_path / name)
        assert (tmp_path / name).stat().st_size
    assert {each.column for each in found.reasons().importances[:4]} == {"price", "area", "town", "kind"}
