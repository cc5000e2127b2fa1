"""`auto`'s candidates on sentence embeddings, where the plan has an encoder.

They run before its other trials, since the texts must be embedded while there is time. The ensemble then weighs them
against the n-grams, which err otherwise.
"""

from foldwise.execution.proposals import Proposal
from foldwise.planning.job_data import JobData
from foldwise.preprocessing.text import uses_embeddings
from foldwise.schemas.base import Params
from foldwise.search.auto.context import AutoContext
from foldwise.search.strategies.base import SearchView, Strategy

_BUDGET_SHARE = 0.1


class Embeddings(Strategy):
    """Its state counts the blocks that it has considered."""

    name = "embeddings"

    def applies(self, job_data: JobData) -> bool:
        return bool(job_data.spec.auto) and job_data.plan.shape.kinds.encoder is not None

    def propose(self, view: SearchView) -> Proposal | None:
        if view.state and not any(uses_embeddings(view.candidates[index]) for index in view.alive):
            return None
        context = AutoContext.of(view.job_data, view.results.resampling)
        for count, block in list(enumerate(_blocks(context), 1))[view.state or 0 :]:
            if added := view.affordable(context.candidates(block), _BUDGET_SHARE):
                return Proposal(add=added, state=count)
        return None


def _blocks(context: AutoContext) -> list[Params]:
    """A vector has length 1, so it needs a weaker penalty than standardised numbers do."""
    steps = context.steps("embeddings") | {"extrapolation": "clip" if context.is_in_time_order else "allow"}
    steps.pop("ngrams", None)
    kernel: Params = {"learner": "nystroem", "kernel": "rbf", "n_components": min(context.shape.train, 700)}
    kernel["gamma"] = float(f"{1 / (len(context.shape.kinds.texts) + context.shape.numbers):.2g}")
    if context.is_regression:
        learners: list[Params] = [{"learner": "ridge", "alpha": [0.1, 0.5, 2.5]}, kernel | {"alpha": 0.3}]
    else:
        learners = [{"learner": "logistic_regression", "C": [1.0, 5.0, 25.0]}, kernel | {"C": 25.0}]
    return [learner | steps for learner in learners]
