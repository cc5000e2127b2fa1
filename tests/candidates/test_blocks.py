import pytest

from foldwise.candidates.blocks import expand
from foldwise.errors import InvalidInput


def values(key, given, learner, **more):
    return [params[key] for params in expand([{"learner": learner, key: given, **more}], "regression", 100)]


@pytest.mark.parametrize(
    ("learner", "key", "given", "expected"),
    [
        ("knn", "n_neighbors", {"from": 1, "to": 4}, [1, 2, 3, 4]),
        ("knn", "n_neighbors", {"from": 1, "to": 10, "step": 4}, [1, 5, 9]),
        ("knn", "n_neighbors", {"from": 1, "to": 4, "count": 6, "log": True}, [1, 2, 3, 4]),
        ("knn", "n_neighbors", [3, 3.0], [3]),
        ("ridge", "alpha", {"from": 0.001, "to": 10, "count": 5, "log": True}, [0.001, 0.01, 0.1, 1.0, 10.0]),
        ("ridge", "alpha", {"from": 0, "to": 0.3, "step": 0.1}, [0.0, 0.1, 0.2, 0.3]),
        ("ridge", "alpha", [1, 1.0, -0.0, 0], [1.0, 0.0]),
        ("decision_tree", "max_features", [1, 1.0, "sqrt", None], [1, 1.0, "sqrt", None]),
        ("decision_tree", "max_features", {"from": 0.5, "to": 1, "count": 2}, [0.5, 1.0]),
        ("decision_tree", "min_samples_leaf", {"from": 1, "to": 3}, [1, 2, 3]),
        ("decision_tree", "max_features", {"from": 1, "to": 2}, [1, 2]),
        ("mlp", "hidden_layer_sizes", [5, [5, 3]], [5, [5, 3]]),
    ],
)
def test_a_key_holds_values_lists_and_inclusive_ranges(learner, key, given, expected):
    assert repr(values(key, given, learner)) == repr(expected)


def test_keys_that_do_not_apply_are_dropped_and_nothing_else_is_merged():
    block = {
        "learner": ["constant", "linear_regression"],
        "transform": ["linear", "polynomial"],
        "degree": 1,
        "regularizer": ["l1", "l2"],
        "lambda": 0,
    }
    assert expand([block, {"learner": "constant"}], "regression", 100) == [
        {"learner": "constant"},
        {"learner": "linear_regression", "transform": "linear", "lambda": 0},
        {"learner": "linear_regression", "transform": "polynomial", "degree": 1, "lambda": 0},
    ]


@pytest.mark.parametrize(
    ("block", "field", "words"),
    [
        ({"alpha": 1}, "learner", "needs a learner"),
        ({"learner": "rigde"}, "learner", "Did you mean 'ridge'?"),
        ({"learner": {"from": 1, "to": 10**9}}, "learner", "not allowed"),
        ({"learner": "lda"}, "learner", "is for classification"),
        ({"learner": "ridge", "alhpa": 1}, "alhpa", "Did you mean 'alpha'?"),
        ({"learner": "ridge", "alpha": -1}, "alpha", "-1 is not allowed"),
        ({"learner": "ridge", "alpha": float("nan")}, "alpha", "nan is not allowed"),
        ({"learner": "ridge", "alpha": 10**400}, "alpha", "not allowed"),
        ({"learner": "ridge", "alpha": True}, "alpha", "True is not allowed"),
        ({"learner": "ridge", "alpha": "1"}, "alpha", "Use a number"),
        ({"learner": "ridge", "alpha": [[1]]}, "alpha", "not allowed"),
        ({"learner": "ridge", "alpha": []}, "alpha", "empty"),
        ({"learner": "ridge", "alpha": {"from": 0.1, "to": 1}}, "alpha", "Add a `count`"),
        ({"learner": "ridge", "alpha": {"from": 0, "to": 1, "count": 3, "log": True}}, "alpha", "above 0"),
        ({"learner": "ridge", "alpha": {"from": 3, "to": 1}}, "alpha", "Swap"),
        ({"learner": "ridge", "alpha": {"from": 1, "to": 3, "cuont": 2}}, "alpha", "Did you mean 'count'?"),
        ({"learner": "ridge", "degree": [2, 3]}, "degree", '"transform": "polynomial"'),
        ({"learner": "ridge", "class_weight": float("inf")}, "class_weight", "not allowed"),
        ({"learner": "svm", "degree": 3}, "degree", "kernel_degree"),
        ({"learner": "knn", "n_neighbors": 2.5}, "n_neighbors", "a whole number"),
    ],
)
def test_a_bad_block_is_refused_with_its_field_and_a_remedy(block, field, words):
    with pytest.raises(InvalidInput) as refusal:
        expand([{"learner": "constant"}, block], "regression", 100)
    assert refusal.value.field == f"candidates.1.{field}"
    assert words in refusal.value.message


def test_a_grid_of_a_billion_is_counted_and_not_made():
    thousand = {"from": 1, "to": 1000}
    block = {"learner": "random_forest", "n_estimators": thousand, "max_depth": thousand, "min_samples_leaf": thousand}
    with pytest.raises(InvalidInput, match="1,000,000,000 candidates, and the limit is 10,000"):
        expand([block], "regression", 10_000)


def test_lambda_and_c_cannot_both_be_given():
    with pytest.raises(InvalidInput, match="Give one of them"):
        expand([{"learner": "logistic_regression", "lambda": 1, "C": 1}], "classification", 10)
