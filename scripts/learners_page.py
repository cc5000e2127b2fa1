"""Print docs/reference/learners.md from the registry: python scripts/learners_page.py > docs/reference/learners.md"""

import json
from collections.abc import Iterable
from inspect import getdoc

from foldwise.learners import LEARNERS, Learner, Parameter
from foldwise.learners.parameters import CLASS_WEIGHT

_INTRODUCTION = """# Learners

These are the values of `learner` in a [spec](spec.md), simplest first, with their hyperparameters. All but `constant`
also take the [preprocessing steps](steps.md). `GET /v1/learners` gives the same as JSON, with the allowed range of
every number. For any other model, see [Your own learners](own-learners.md).

A learner from scikit-learn, LightGBM, XGBoost or CatBoost keeps its library's names and defaults, and gets the job's
`seed`.

In the formulas, z is the vector of terms that the steps make of a row, and w is a linear learner's weights. The
penalty is λΩ(w), where λ is its strength.

## Balanced classes

For classification, `"class_weight": "balanced"` makes every class count the same in the fit. All learners have this
key unless they take no weights.

With a `weight_column` as well, the linear learners give every class the same total weight, as `LogisticRegression`
does. `RidgeClassifier` balances the counts instead. To get its result, multiply your weights by
`compute_sample_weight("balanced", y)` and leave `class_weight` out. Other learners follow their library.

## Rounds

Where a learner "shares" a key, such as its number of rounds, one fit of the largest value serves all the smaller
ones. The errors are those of separate fits. There are three exceptions:

- `lightgbm` shares nothing under `dart`, which rescales its earlier trees.
- `catboost` shares a fit only when `learning_rate` is given.
- Below 200 rounds, CatBoost changes the defaults of `leaf_estimation_iterations` and `max_ctr_complexity`. Unless
  both are given, the candidates below 200 rounds share a separate fit."""


def page() -> str:
    learners = list(LEARNERS.built_in.values())
    sections = [_section(learner, learners[:index]) for index, learner in enumerate(learners)]
    return "\n\n".join([_INTRODUCTION, *sections]) + "\n"


def _section(learner: Learner, earlier: list[Learner]) -> str:
    facts = [f"For {learner.tasks[0]} only."] if len(learner.tasks) == 1 else []
    facts += [] if learner.takes_weights else ["Takes no weights."]
    facts += [] if learner.has_probabilities else ["Gives no probabilities."]
    inputs = {
        "sparse terms": learner.takes_sparse,
        "missing values": learner.takes_gaps,
        "categories": learner.takes_categories,
    }
    if natively := [name for name, takes in inputs.items() if takes]:
        facts.append(f"Takes {', '.join(natively)}.")
    facts += [f"Shares `{key}`."] if (key := learner.rounds_key({"T": 1, "learning_rate": 0.1})) else []
    keys = _keys(learner)
    relative = max(earlier, key=lambda other: len(set(keys) & set(_keys(other))), default=learner)
    if relative is not learner and len(same := [key for key in keys if key in _keys(relative)]) > 2:
        names = ", ".join(dict.fromkeys(f"`{key.name}`" for key in same))
        facts.append(f"These keys are as for [`{relative.name}`](#{relative.name}): {names}.")
        keys = [key for key in keys if key not in same]
    parts = [f"## `{learner.name}`", " ".join([getdoc(learner) or "", *facts])]
    return "\n\n".join([*parts, _table(keys)] if keys else parts)


def _keys(learner: Learner) -> list[Parameter]:
    return [key for key in learner.declared() if key != CLASS_WEIGHT]


def _table(keys: Iterable[Parameter]) -> str:
    rows = [
        (
            f"`{key.name}`" + (f" ({key.task})" if key.task else ""),
            f"`{json.dumps(key.default)}`",
            _values(key),
            key.description.replace("|", "\\|"),
        )
        for key in keys
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in [("Key", "Default", "Values", "Meaning"), ("---",) * 4, *rows])


def _values(key: Parameter) -> str:
    if key.choices and all(isinstance(choice, bool) for choice in key.choices):
        return "boolean"
    kinds = {"integer": key.integer, "list": key.layers, "number": key.real}
    return ", ".join([*(name for name, taken in kinds.items() if taken), *map(json.dumps, key.choices)])


if __name__ == "__main__":
    print(page(), end="")
