"""The choices that a spec leaves open. Planning writes them into the job's spec, so a stored job never changes."""

import numpy as np

from foldwise.candidates.blocks import expand
from foldwise.candidates.trial_blocks import trial_blocks
from foldwise.errors import InvalidInput, shown
from foldwise.learners import learner_of
from foldwise.metrics.registry import needs_of
from foldwise.metrics.target import Target
from foldwise.preprocessing.registry import step_conflict
from foldwise.schemas.base import Label, Params
from foldwise.schemas.datasets import Column
from foldwise.schemas.limits import Limits
from foldwise.schemas.notices import Notice
from foldwise.schemas.spec import Spec

_DOMINANT_SHARE = 0.85
"""Where one class has more of the rows, a model that always predicts it is hard to beat by its error rate."""
# Their penalty lets them take a term for each n-gram. Other learners do better on a text's leading components.
_NGRAM_LEARNERS = {"ridge", "logistic_regression", "nb_logistic", "multinomial_nb"}


def with_search(spec: Spec) -> Spec:
    """The spec with `auto` settled: a job without candidates is automatic."""
    if spec.auto is False and not spec.candidates:
        raise InvalidInput("candidates", "`auto` is false, so the job has none. List some, or leave `auto` out.")
    return spec.model_copy(update={"auto": spec.auto or not spec.candidates})


def with_dates_and_text(spec: Spec, features: list[Column], limits: Limits) -> Spec:
    """The spec with each block using the features' dates and text, unless it says what to do with them."""
    types = {column.type for column in features if not column.is_id}
    if spec.defaults == 1 or not spec.candidates or types.isdisjoint({"date", "text"}):
        return spec
    task, blocks = spec.task or "regression", []
    for block in spec.candidates:
        searched = [params for part in trial_blocks([block], task) for params in part.extremes()]
        candidates = searched or expand([block], task, limits.max_candidates)
        readers = [params for params in candidates if learner_of(params).reads_features]
        steps = {"dates": "parts"} if readers and "date" in types else {}
        if readers and "text" in types:
            steps["text"] = "tfidf" if all(map(_suits_ngrams, readers)) else "svd"
        blocks.append(block | {key: value for key, value in steps.items() if key not in block})
    return spec.model_copy(update={"candidates": blocks})


def _suits_ngrams(params: Params) -> bool:
    return params["learner"] in _NGRAM_LEARNERS and not step_conflict(params | {"text": "tfidf"}, learner_of(params))


def with_decisions(
    spec: Spec, target: Target, labels: list[Label] | None, candidates: list[Params], is_metric_open: bool
) -> tuple[Spec, list[Notice]]:
    """The spec with a metric that a rare class counts in, and a threshold that follows that metric or the costs."""
    if spec.defaults == 1 or labels is None:
        return spec, []
    shares = np.bincount(target.y, target.weights)
    share = shares.max() / shares.sum()
    is_rebalanced = is_metric_open and spec.metric == "error_rate" and share > _DOMINANT_SHARE
    notices = []
    if is_rebalanced:
        spec = spec.model_copy(update={"metric": "balanced_accuracy"})
        message = (
            f"Always predicting {shown(labels[int(shares.argmax())])} is right for {share:.1%} of the rows, so the "
            'metric is "balanced_accuracy", in which every class counts alike. To count rows, set `metric` to '
            '"error_rate".'
        )
        notices.append(Notice(code="chosen_metric", message=message, column=spec.target))
    if spec.threshold is None and (spec.costs or is_rebalanced):
        spec = spec.model_copy(update={"threshold": _threshold(spec, len(labels), candidates)})
    return spec, notices


def _threshold(spec: Spec, classes: int, candidates: list[Params]) -> str | None:
    # Tuning follows a metric of labels where the job has one, and would then pass over the costs.
    tunes_for_costs = spec.metric == "cost" or needs_of(spec.metric) != "predictions"
    if classes == 2 and not spec.nested and (tunes_for_costs or not spec.costs):
        return "tune"
    if all(learner_of(params).has_probabilities for params in candidates):
        return "bayes"
    return None
