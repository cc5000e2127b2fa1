"""What every step must do. The cases come from the registry, so a new key or choice is tested with no new test."""

import ast
import pickle
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

from foldwise.preprocessing import transformers
from foldwise.preprocessing.fitted import fit_features, fit_steps
from foldwise.preprocessing.fold import Fold
from foldwise.preprocessing.registry import step_parameters
from foldwise.preprocessing.transformers import share
from tests.jobs import job_data_of
from tests.preprocessing.graphs import compiled
from tests.preprocessing.tables import shop

BASE = {"learner": "hist_gradient_boosting", "dates": "parts", "text": "svd", "text_components": 3}
SPARSE = {"learner": "ridge", "text": "tfidf"}
WITHOUT_ONNX = {"quantities"}


def _cases():
    for key in step_parameters():
        values = [*key.choices, *([max(key.integer[0], 3)] if key.integer else [])]
        # Embeddings need an encoder, and have their tests beside it.
        yield from ({key.name: value} for value in values if value not in (key.default, "embeddings"))
    yield from ({"codes": "both", "categories": each, "max_levels": 5} for each in ("one_hot", "target", "native"))
    yield from ({"missing": "native", "distribution": each} for each in ("normal", "clipped"))
    pairs = {"arithmetic": 2, "interactions": 2, "category_means": 2}
    yield from (pairs | each for each in ({"codes": "both"}, {"missing": "native", "scale": "none"}, SPARSE))
    yield {"transform": "legendre", "degree": 4, "terms": 25}
    yield {"transform": "polynomial", "degree": 5}
    yield {**SPARSE, "select": 40, "categories": "hybrid", "text_shapes": True, "text_counts": True}
    yield {**SPARSE, "select": 400}


CASES = pytest.mark.parametrize("keys", list(_cases()), ids=lambda keys: "-".join(f"{k}={v}" for k, v in keys.items()))


@cache
def table(classes=0, seed=0):
    frame = shop(150, classes, seed)
    frame.loc[::17, "postcode"] = np.nan
    return job_data_of(frame, candidates=[BASE]).training_data


def new_rows():
    """Other rows, some of them with values that no training row is near."""
    data = table(seed=1)
    columns = {name: np.array(values) for name, values in data.typed(data.profiles).items()}
    columns["size"][:3], columns["postcode"][1:4], columns["engine"][2] = [1e9, -1e9, 0], [7, -0.0, 1e12], np.nan
    columns["branch"][:2], columns["member"][3], columns["remark"][4:6] = ["new", "B1"], None, ["", "  Lovely,  w3!"]
    columns["when"][:3] = np.array(["1899-12-31T23:59:59.5", "2000-02-29", "2400-03-01T12:00"], "M8[us]")
    return columns


def dense(z):
    return z.toarray() if sparse.issparse(z) else z


def first(columns, rows):
    return {name: values[:rows] for name, values in columns.items()}


@CASES
def test_the_graph_gives_the_terms_of_transform(keys):
    features, columns = fit_steps(BASE | keys, table()).features, new_rows()
    if keys.keys() & WITHOUT_ONNX:
        with pytest.raises(NotImplementedError, match="quantities"):
            compiled(features)
        return
    run, z = compiled(features), dense(features.transform(columns))
    assert z.shape[1] == len(features.terms()) == len(set(features.get_feature_names_out()))
    for rows in (0, 1, len(z)):
        np.testing.assert_allclose(run(first(columns, rows)), z[:rows], rtol=1e-11, atol=1e-11)
        np.testing.assert_array_equal(dense(features.transform(first(columns, rows))), z[:rows])


@CASES
def test_a_fold_has_the_terms_of_a_clone_that_never_saw_its_validation_rows(keys):
    """To the last bit, since another last bit can move a tree's split."""
    data, params, (held, train) = table(), BASE | keys, np.split(np.arange(150), [50])
    training, z = Fold(data, train, held).transformed(params)
    features = clone(fit_steps({**params, "select": None}, data).features)
    trained = features.fit_transform(data.typed(data.profiles, train), training.y)
    validated = features.transform(data.typed(data.profiles, held))
    if params.get("select"):
        best = transformers.selection.BestTerms(params["select"], False).fit(trained, training.y)
        trained, validated = best.transform(trained), best.transform(validated)
    np.testing.assert_array_equal(dense(training.z), dense(trained))
    np.testing.assert_array_equal(dense(z), dense(validated))


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("keys", [{}, {**SPARSE, "select": 30}])
def test_the_scored_rows_get_the_terms_of_new_rows(keys, classes):
    data, scored = table(classes), np.arange(0, 150, 7)
    fitted = fit_steps({**BASE, **keys, "categories": "target"}, data, scored)
    columns = data.typed(data.profiles, scored)
    np.testing.assert_array_equal(dense(fitted.z), dense(fitted.features.transform(pd.DataFrame(columns))))
    np.testing.assert_allclose(dense(fitted.z), compiled(fitted.features)(columns), atol=1e-12)


@pytest.mark.parametrize("keys", [{}, SPARSE, {**SPARSE, "select": 60}])
def test_what_a_learner_asks_of_the_graph_equals_numpy(keys):
    features, columns = fit_steps({**BASE, **keys}, table()).features, new_rows()
    columns["size"][:2] = columns["postcode"][3] = 0
    z = dense(features.transform(columns))
    weights = sparse.random(z.shape[1], 5, density=0.3, random_state=0)
    places = [z.shape[1] - 1, 0, 7, 7, 20]
    for ask, expected in [
        (lambda matrix: matrix.times(weights), z @ weights),
        (lambda matrix: matrix.times(weights.toarray()), z @ weights),
        (lambda matrix: matrix.columns(places), z[:, places]),
        (lambda matrix: matrix.squared_norms(), (z**2).sum(axis=1, keepdims=True)),
    ]:
        run = compiled(features, ask)
        for rows in (0, 1, len(z)):
            np.testing.assert_allclose(run(first(columns, rows)), expected[:rows], rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize("rows", [150, 100])
def test_the_default_steps_are_the_same_when_they_are_fitted_without_their_terms(rows):
    data, ridge = table().take(np.arange(rows)), {"learner": "ridge"}
    quick, plain = fit_features(ridge, data), fit_steps(ridge, data).features
    np.testing.assert_allclose(quick.transform(new_rows()), plain.transform(new_rows()), rtol=1e-12, atol=1e-12)


def test_members_share_the_steps_that_are_equal_and_no_others():
    cases = [SPARSE, {"ngrams": "words", "categories": "target"}, {"categories": "target", "target_transform": "sqrt"}]
    members = [pickle.loads(pickle.dumps(fit_steps(BASE | keys, table()).features)) for keys in cases]
    columns, memo = new_rows(), {}
    apart = [dense(member.transform(columns)) for member in members]
    share(members)
    for member, z in zip(members, apart, strict=True):
        np.testing.assert_array_equal(dense(member.transform(columns, memo)), z)
    kinds = [type(leaf).__name__ for leaf in {id(leaf): leaf for each in members for leaf in each.leaves()}.values()]
    assert [kinds.count(kind) for kind in ("NGrams", "LevelCodes", "DateParts", "TargetMeans")] == [
        2 * len(table().kinds.texts),
        1,
        1,
        2,
    ]


def test_fitted_steps_say_what_they_retain():
    features = fit_steps({**BASE, **SPARSE, "ngrams": "words"}, table()).features
    retained = {(column, kind): number for column, kind, number in features.retained()}
    branches = table().typed(["branch"])["branch"]
    assert retained["branch", "levels"] == len(branches.categories)
    assert retained["remark", "word n-grams"] == sum(term.columns == ("remark",) for term in features.terms())
    assert retained["size", "median"] == 1


def test_transformers_import_nothing_that_an_export_lacks():
    allowed = {"numpy", "pandas", "scipy", "sklearn", *sys.stdlib_module_names}
    for path in Path(transformers.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module] if isinstance(node, ast.ImportFrom) and not node.level else []
            # Only a model that embeds text runs that import, and its card then requires the package.
            required = {"onnxruntime"} if path.name == "embeddings.py" and names and node.col_offset else set()
            assert {name.partition(".")[0] for name in names} <= allowed | required, path.name
