"""The conformance kit: what every learner must do, whether it is built in, a plug-in or not yet installed.

def test_conformance():
    check_learner(MyLearner())
"""

import pickle
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import brier_score_loss, mean_squared_error, zero_one_loss
from sklearn.model_selection import KFold, cross_val_score

from foldwise.candidates.simplicity import complexity
from foldwise.export.pickles import carried_copy
from foldwise.learners import LEARNERS, FitSize, Learner, Training
from foldwise.local.selection import Selection, select
from foldwise.onnx_graph import Graph, NoOnnxForm
from foldwise.preprocessing.registry import step_conflict, step_parameters
from foldwise.preprocessing.transformers.matrix import Dense, Joined
from foldwise.schemas.base import Params, Task

__all__ = ["check_learner", "check_onnx", "learner_checks"]

# Between them they hold every step. A learner gets each set that its traits allow.
# `select` keeps a term of every column, since g drops the other columns, and a clone could not select among them.
STEP_SETS: dict[str, Params] = {
    "encoded": {"dates": "parts", "quantities": "both", "missing": "indicator", "categories": "target"}
    | {"codes": "both", "text": "svd", "text_components": 2, "ngrams": "words", "text_counts": True}
    | {"target_transform": "log1p"},
    "expanded": {"transform": "polynomial", "degree": 2, "terms": 4, "scale": "minmax", "distribution": "normal"}
    | {"splines": 3, "categories": "hybrid", "max_levels": 3, "select": 11},
    "sparse": {"text": "tfidf", "ngrams": "words", "text_shapes": True, "rare_identifiers": "keep"},
    "gaps": {"missing": "native", "extrapolation": "clip"},
    "categories": {"categories": "native", "codes": "both", "arithmetic": 2, "interactions": 2, "category_means": 1},
}
_PLAIN_COLUMNS = ["size", "postcode", "branch", "y"]
_FOLDS = KFold(2, shuffle=True, random_state=7)
# Some libraries predict in single precision, and an iterative fit stops near its optimum.
_TOLERANCE = 1e-5
_ROWS, _TRAINING_ROWS = 400, 300

Terms = Literal["plain", "gaps", "categories", "sparse", "ties"]


def check_learner(learner: Learner, params: Params | None = None) -> None:
    """Run every check, and raise at the first that fails. `params` are keys that keep a fit of 120 rows quick."""
    for name, check in learner_checks(learner, params):
        try:
            check()
        except Exception as error:
            error.add_note(f"{learner.name} failed the check {name!r}.")
            raise


def learner_checks(learner: Learner, params: Params | None = None) -> Iterator[tuple[str, Callable[[], None]]]:
    """Each check with its name, for `pytest.mark.parametrize`."""
    block = {"learner": learner.name if LEARNERS.get(learner.name) is learner else learner, **(params or {})}
    class_counts = [count for count in (0, 2, 3) if _task(count) in learner.tasks]
    yield "declarations", partial(_declarations, learner)
    for classes in class_counts:
        yield f"g-{classes}", partial(_final_model, learner, block, classes)
    for classes in {_task(count): count for count in reversed(class_counts)}.values():
        yield f"choices-{classes}", partial(_choices, learner, block, classes)
    if learner.rounds_key(block):
        yield "rounds", partial(_rounds, learner, block, class_counts)
    if find_spec("onnxruntime"):
        yield "onnx", partial(_onnx, learner, params or {}, class_counts)
    allowed = [name for name, steps in STEP_SETS.items() if not step_conflict(steps, learner)]
    for place, name in enumerate(allowed if learner.reads_features else []):
        classes = class_counts[place % len(class_counts)]
        yield f"steps-{name}", partial(_steps, learner, block, STEP_SETS[name], classes)


def check_onnx(learner: Learner, params: Params, terms: Terms = "plain", classes: int = 0) -> None:
    """Fit to terms of one kind, and compare the graph with each method of the estimator. 0 classes is regression."""
    from onnx.checker import check_model

    from foldwise.onnx_graph.runtime import session_of

    (training, z), graph = _terms(terms, classes), Graph()
    with warnings.catch_warnings(action="ignore"):
        estimator = learner.fit(training, params)
    given = Dense(graph, graph.input("z", float, z.shape[1]), z.shape[1])
    answers = learner.write_onnx(graph, estimator, Joined(graph, [given], is_sparse=terms == "sparse"))
    graph.output("predict", answers.predictions, np.int64 if classes else float)
    for method, tensor, width in (
        ("predict_proba", answers.probabilities, classes),
        ("decision_function", answers.scores, classes if classes > 2 else 1),
    ):
        assert hasattr(estimator, method) == bool(tensor), f"only one of the estimator and the graph has {method}"
        if tensor:
            graph.output(method, tensor, float, width)
    check_model(model := graph.serialized(), full_check=True)
    session, dense = session_of(model), z.toarray() if terms == "sparse" else z
    if answers.may_differ and terms != "plain":
        return  # Such rows have ties.
    for rows in (_ROWS, 1):
        for output, found in zip(session.get_outputs(), session.run(None, {"z": dense[:rows]}), strict=True):
            expected = np.ravel(getattr(estimator, output.name)(z[:rows]))
            np.testing.assert_allclose(
                found.ravel(), expected, answers.tolerance, answers.tolerance, err_msg=output.name
            )


def _declarations(learner: Learner) -> None:
    """It is described, its defaults are values that it allows, and its costs are positive."""
    assert learner.__doc__, "its docstring is its description"
    assert not {key.name for key in learner.declared()} & {"learner", *(key.name for key in step_parameters())}
    for key in learner.declared():
        assert key.description.endswith("."), f"the description of `{key.name}` is no sentence"
        assert key.default is None or key.checked(key.default, key.name) == key.default
    classes = 0 if "regression" in learner.tasks else 2
    small, large = (FitSize(rows, rows // 4, 20, classes) for rows in (100, 100_000))
    assert 0 < learner.seconds(small, {}) < learner.seconds(large, {})
    assert 0 < learner.memory(small, {}) < learner.memory(large, {})


def _final_model(learner: Learner, block: Params, classes: int) -> None:
    """A job repeats, and g answers with the labels, loads without Foldwise, and is the model that was validated."""
    frame = _table(classes)[_PLAIN_COLUMNS]
    found, again = (_select(learner, frame, [block]) for _ in range(2))
    assert found.candidates == again.candidates, "the same job gave another result; seed it by `training.seed`"
    loaded = carried_copy(found.model)
    assert not re.search(rb"(?<!from )foldwise\.\w+\.", pickle.dumps(loaded[1:])), "the model holds a part of Foldwise"
    _assert_same(loaded.predict(frame), found.predict(frame).prediction)
    assert hasattr(loaded, "predict_proba") == bool(classes and learner.has_probabilities)
    np.testing.assert_allclose(
        found.result.e_in or 0, _error(loaded, frame, frame.y), _TOLERANCE, 1e-7, err_msg="the training error"
    )
    _assert_cross_validates(learner, found, frame)
    if classes < 3:
        _assert_trusted(found)


def _choices(learner: Learner, block: Params, classes: int) -> None:
    """Every declared choice fits, with weights if it takes them, and has its own place in the order of simplicity."""
    task, frame = _task(classes), _table(classes)[["size", "postcode", "y"]]
    blocks = [block, *({**block, key.name: list(key.choices)} for key in learner.declared(task) if key.choices)]
    more: Params = {"validation": {"scheme": "holdout"}}
    if learner.takes_weights:
        frame, more["weight_column"] = frame.assign(weight=np.linspace(0.5, 2, len(frame))), "weight"
    candidates = _select(learner, frame, blocks, **more).candidates
    assert (errors := [(each.params, each.error) for each in candidates if each.status != "ok"]) == [], errors
    assert len({str(complexity(each.params, task)) for each in candidates}) == len(candidates)


def _rounds(learner: Learner, block: Params, class_counts: list[int]) -> None:
    """What is read off one fit is what separate fits give."""
    blocks = [{**block, str(learner.rounds_key(block)): [1, 2, 5]}]
    for classes in class_counts:
        frame = _table(classes)[_PLAIN_COLUMNS]
        shared, refit = (_select(learner, frame, blocks, solver=solver) for solver in ("auto", "refit"))
        assert {each.solver for each in shared.candidates} == {"stages"}
        read, fitted = ({each.index: each.e_cv or 0 for each in found.candidates} for found in (shared, refit))
        np.testing.assert_allclose([read[index] for index in fitted], list(fitted.values()), rtol=1e-9)


def _onnx(learner: Learner, params: Params, class_counts: list[int]) -> None:
    """On each kind of z that it takes, its graph answers as its estimator does. It may have no ONNX form."""
    takes: dict[Terms, bool] = {
        "plain": True,
        "gaps": learner.takes_gaps,
        "categories": learner.takes_categories,
        "sparse": learner.takes_sparse,
    }
    for terms in filter(takes.get, takes):
        for classes in class_counts:
            with suppress(NoOnnxForm):
                check_onnx(learner, params, terms, classes)


def _steps(learner: Learner, block: Params, steps: Params, classes: int) -> None:
    """With these steps, g predicts from the raw table, and is the model that was validated."""
    frame = _table(classes) if "text" in steps else _table(classes)[_PLAIN_COLUMNS]
    found = _select(learner, frame, [steps | block])
    _assert_same(found.model.predict(frame), found.predict(frame).prediction)
    _assert_cross_validates(learner, found, frame)
    if steps in (STEP_SETS["sparse"], STEP_SETS["categories"]):  # The estimator may then hold other types.
        _assert_trusted(found)


def _assert_trusted(found: Selection) -> None:
    """The export is refused unless `trusted_types` is complete."""
    with TemporaryDirectory() as folder:
        found.export(Path(folder, "model.skops"))


def _assert_cross_validates(learner: Learner, found: Selection, frame: pd.DataFrame) -> None:
    if learner.refittable(found.result.best.params, found.spec.task or "regression"):
        with warnings.catch_warnings(action="ignore"):
            features = frame.drop(columns="y")
            errors = cross_val_score(
                clone(found.model), features, frame.y, cv=_FOLDS, scoring=_error, error_score="raise"
            )
        np.testing.assert_allclose(
            found.result.best.e_cv or 0,
            errors.mean(),
            _TOLERANCE,
            err_msg="the validation error of a clone of the model",
        )


def _error(model: Any, features: pd.DataFrame, y: Any) -> float:
    if pd.api.types.is_float_dtype(y):
        return float(mean_squared_error(y, model.predict(features)))
    if hasattr(model, "predict_proba"):
        return float(brier_score_loss(y, model.predict_proba(features)))
    return float(zero_one_loss(y, model.predict(features)))


def _assert_same(predicted: Any, served: Any) -> None:
    if pd.api.types.is_float_dtype(served):
        np.testing.assert_allclose(predicted, served, 1e-9, 1e-12)
    else:
        assert list(predicted) == list(served)


def _select(learner: Learner, frame: pd.DataFrame, blocks: list[Params], **keys: Any) -> Selection:
    by_class = "brier" if learner.has_probabilities else "error_rate"
    spec = {"target": "y", "metric": "mse" if frame.y.dtype == float else by_class, "seed": 7, "candidates": blocks}
    return select(frame, spec | {"validation": {"folds": 2, "stratify": False}} | keys)


def _task(classes: int) -> Task:
    return "classification" if classes else "regression"


def _table(classes: int, rows: int = 120) -> pd.DataFrame:
    """Every kind of column, with gaps and a level that is seen once. A regression's target is positive."""
    random = np.random.default_rng(0)
    size, branch, postcode = random.normal(size=rows), random.integers(0, 10, rows), random.integers(0, 6, rows)
    glad, engine = random.random(rows) < 0.5, random.integers(8, 14, rows)
    y = np.exp((size + glad + np.sin(branch) + np.cos(postcode) + random.normal(size=rows)) / 3)
    words = random.integers(0, 40, (rows, 2))
    return pd.DataFrame(
        {
            "size": np.where(random.random(rows) < 0.1, np.nan, 50 + 10 * size),
            "postcode": 1000 + 37 * postcode,
            "branch": pd.Series(["once", *(f"b{each}" for each in branch[1:])]).where(np.arange(rows) % 17 != 1),
            "engine": [f"{10 * each}Nm@ {2000 + each % 2}rpm" for each in engine],
            "day": pd.date_range("2024-01-01", periods=rows, freq="3D").strftime("%Y-%m-%d")[random.permutation(rows)],
            "remark": [f"a {'good' if up else 'poor'} visit w{a} w{b}" for up, (a, b) in zip(glad, words, strict=True)],
            "y": np.array(["low", "mid", "top"])[np.argsort(np.argsort(y)) * classes // rows] if classes else y,
        }
    )


def _terms(terms: Terms, classes: int) -> tuple[Training, Any]:
    """The training rows, and z of them and of new rows. Only new rows have gaps in the last term, or unseen levels."""
    random, new = np.random.default_rng(classes), _TRAINING_ROWS
    z: Any = np.column_stack([random.integers(0, [40, 3], (_ROWS, 2)), random.normal(size=(_ROWS, 4))])
    z[:, 3] = z[:, 3].round()
    y = np.exp((np.sin(7 * z[:, 0]) + (z[:, 1] == 1) + z[:, 2] + z[:, 3] * z[:, 5] + random.normal(size=_ROWS)) / 3)
    y = np.argsort(np.argsort(y)) * classes // _ROWS if classes else y
    if terms == "categories":
        z[z[:, 0] == 5, 0], z[new : new + 20, 0] = 6, [5, 70] * 10
        z[::11, 0], z[new::7, 1] = np.nan, np.nan
    else:
        z[:, 0] /= 20
    if terms in ("gaps", "categories"):
        z[(y >= np.median(y)) & (random.random(_ROWS) < 0.3), 2], z[new::3, 5] = np.nan, np.nan
    elif terms == "ties":
        z = z[:, 1:4].round() / 3
    elif terms == "sparse":
        z = sparse.csr_matrix(z * (random.random(z.shape) < 0.6))
    task: Task = "classification" if classes else "regression"
    return Training(z[:new], y[:new], None, task, 0, np.ones(z.shape[1], int), 2 * (terms == "categories")), z
