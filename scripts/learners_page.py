"""Print docs/reference/learners.md from the registry: python scripts/learners_page.py > docs/reference/learners.md"""

import json
from collections.abc import Iterable
from inspect import getdoc

from foldwise.learners import LEARNERS, Learner, Parameter
from foldwise.preprocessing.registry import step_parameters

_INTRODUCTION = """# Learners

The values of `learner` in a [spec](spec.md), simplest first, and their keys, which are hyperparameters.
Where a learner is scikit-learn's, its
keys have scikit-learn's names and meanings, and it gets `random_state=seed`. `GET /v1/learners` gives the same as JSON.
`scripts/learners_page.py` writes this page. To use another model, see [Your own learners](own-learners.md).

Below, z is the vector of terms that the [steps](steps.md) make of a row, and w is a linear learner's weights.
Its penalty is λΩ(w), where λ is the strength and Ω the regulariser.

`lightgbm`, `xgboost` and `catboost` have their libraries' parameter names and defaults. They run on one thread, print
nothing and write no files. Where a default is `null`, the library chooses the value. The last two need
the extra `boosters`.

## Rounds

Where a learner is marked as sharing a key, candidates that differ only in that key are read off one fit of the largest.
They have the errors of separate fits, to within rounding. There are three exceptions:

- `lightgbm` with `"boosting_type": "dart"` rescales its earlier trees, so each candidate is fitted.
- `catboost` shares a fit only when `learning_rate` is given, because it derives the default from the number of rounds.
- Below 200 rounds, CatBoost lowers the defaults of `leaf_estimation_iterations` and `max_ctr_complexity`. Unless
  both are given, candidates below 200 rounds share one fit, and the others share a second.

## Balanced classes with row weights

With both `"class_weight": "balanced"` and a `weight_column`, the linear learners give every class the same total
*weight*, as scikit-learn's `LogisticRegression` does. Its `RidgeClassifier` balances the classes' *counts* and then
multiplies by the row weights, so that a class with heavier rows still dominates. `ridge` differs from it on purpose, so
that the key means the same for every linear learner. To get `RidgeClassifier`'s result, multiply the weight column by
scikit-learn's `compute_sample_weight("balanced", y)` and leave `class_weight` out. Other learners whose estimator has a
`class_weight` of its own follow their library.

## Steps

Every learner but `constant` takes these too."""


def page() -> str:
    return "\n\n".join([_INTRODUCTION, _table(step_parameters()), *map(_section, LEARNERS.built_in.values())]) + "\n"


def _section(learner: Learner) -> str:
    facts = [f"For {' and '.join(learner.tasks)}."]
    facts += [] if learner.takes_weights else ["Takes no weights."]
    facts += [] if learner.has_probabilities else ["Gives no probabilities."]
    inputs = {"sparse terms": learner.takes_sparse, "gaps": learner.takes_gaps, "categories": learner.takes_categories}
    facts += [f"Takes {', '.join(name for name, takes in inputs.items() if takes)} natively."] * any(inputs.values())
    facts += [f"Shares `{key}`."] if (key := learner.rounds_key({"T": 1, "learning_rate": 0.1})) else []
    return f"## `{learner.name}`\n\n{getdoc(learner)} {' '.join(facts)}\n\n{_table(learner.declared())}"


def _table(keys: Iterable[Parameter]) -> str:
    rows = [
        (
            f"`{key.name}`" + (f" ({key.task})" if key.task else ""),
            f"`{json.dumps(key.default)}`",
            key.accepted,
            key.description.replace("|", "\\|"),
        )
        for key in keys
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in [("Key", "Default", "Values", "Meaning"), ("---",) * 4, *rows])


if __name__ == "__main__":
    print(page(), end="")
