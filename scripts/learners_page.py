"""Print docs/learners.md from the registry: python scripts/learners_page.py > docs/learners.md"""

import json
from collections.abc import Iterable
from inspect import getdoc

from foldwise.learners import LEARNERS, Learner, Parameter
from foldwise.preprocessing.registry import step_parameters

_INTRODUCTION = """# Learners

The values of `learner` in a [spec](spec.md), simplest first, and their keys. Where a learner is scikit-learn's, its
keys have scikit-learn's names and meanings, and it gets `random_state=seed`. `GET /v1/learners` gives the same as JSON.
`scripts/learners_page.py` writes this page.

## The transform

Every learner but `constant` takes these too."""


def page() -> str:
    return "\n\n".join([_INTRODUCTION, _table(step_parameters()), *map(_section, LEARNERS.values())]) + "\n"


def _section(learner: Learner) -> str:
    facts = [f"For {' and '.join(learner.tasks)}."]
    facts += [] if learner.takes_weights else ["Takes no weights."]
    facts += [] if learner.has_probabilities else ["Gives no probabilities."]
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
