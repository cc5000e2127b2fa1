"""How one candidate's predictions for some rows are laid out: an array [width, rows].

    regression    the predicted value
    two classes   the predicted code; the probability of code 1; under a ranking metric, the decision score too
    K classes     the predicted code; K probabilities

A learner with no probabilities gives decision scores in their place. Any leading axes, such as candidates, are kept.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from foldwise.learners import Estimator
from foldwise.numerics.arrays import Floats, Ints

UNSEEN_CLASS_SCORE = -1e30
_CACHED_CELLS = 2**16


def few_at_a_time(held: Floats) -> list[Floats]:
    """Runs of the candidates in [candidates, width, rows] whose losses stay in the processor's cache."""
    step = max(1, _CACHED_CELLS // max(1, held.shape[-1]))
    return np.split(held, range(step, len(held), step))


@dataclass(frozen=True)
class PredictionFormat:
    """`present` is always the sorted codes of the classes that the training rows had."""

    classes: int
    """0 for regression."""
    ranked: bool = False
    """Probabilities saturate into ties, so scikit-learn ranks two classes by the decision score where there is one."""

    @property
    def width(self) -> int:
        return 2 + self.ranked if self.classes == 2 else 1 + self.classes

    def by_class(self, held: Floats, likely: bool) -> Floats:
        """One model's probabilities if `likely`, and else its decision scores. [classes, rows]"""
        return held[1:] if self.classes > 2 else np.stack([1 - held[1] if likely else -held[1], held[1]])

    def of_estimator(self, estimator: Estimator, z: Floats) -> Floats:
        if not self.classes:
            return np.asarray(estimator.predict(z), float).reshape(1, -1)
        present = estimator.classes_
        if not hasattr(estimator, "decision_function"):
            if not hasattr(estimator, "predict_proba"):  # It only names a class, which then has all the score.
                return self.of_probabilities(1.0 * (estimator.predict(z) == present[:, None]), present)
            if hasattr(estimator, "threshold"):  # The likeliest class is then not always the predicted one.
                return self.of_parts(estimator.predict(z), estimator.predict_proba(z).T, None, present)
            return self.of_probabilities(estimator.predict_proba(z).T[: len(present)], present)
        probabilities = estimator.predict_proba(z).T if hasattr(estimator, "predict_proba") else None
        needs_scores = probabilities is None or self.width > self.classes == 2
        scores = np.atleast_2d(estimator.decision_function(z).T) if needs_scores else None
        return self.of_parts(estimator.predict(z), probabilities, scores, present)

    def of_probabilities(self, probabilities: Floats, present: Ints) -> Floats:
        """The layout of probabilities [..., present, rows]. The first of the likeliest classes is predicted."""
        return self.of_parts(present[probabilities.argmax(axis=-2)], probabilities, None, present)

    def of_scores(self, scores: Floats, present: Ints, logistic: bool = False) -> Floats:
        """The layout of a linear model's w·z: [..., outputs, rows], with one output for regression or two classes."""
        if not self.classes:
            return scores
        if scores.shape[-2] > 1:
            probabilities = special.softmax(scores, axis=-2) if logistic else None
            return self.of_parts(present[scores.argmax(axis=-2)], probabilities, scores, present)
        later = special.expit(scores) if logistic else None
        probabilities = None if later is None else np.concatenate([1 - later, later], axis=-2)
        return self.of_parts(np.where(scores[..., 0, :] > 0, present[-1], present[0]), probabilities, scores, present)

    def of_parts(self, codes: Ints, probabilities: Floats | None, scores: Floats | None, present: Ints) -> Floats:
        """The layout of codes [..., rows], with probabilities [..., present, rows] or scores [..., outputs, rows]."""
        held = np.empty((*codes.shape[:-1], self.width, codes.shape[-1]))
        held[..., 0, :] = codes
        if probabilities is not None:
            probabilities = probabilities[..., : len(present), :]  # Fitted to one class, some estimators give two.
            held[..., 1:, :] = 0
            if self.classes > 2:
                held[..., 1 + present, :] = probabilities
            elif present[-1] == 1:
                held[..., 1:, :] = probabilities[..., -1:, :]
        if scores is None or (probabilities is not None and len(present) == 1):
            return held
        if self.classes == 2:
            held[..., 1 if probabilities is None else 2 :, :] = scores
        elif probabilities is None:
            held[..., 1:, :] = UNSEEN_CLASS_SCORE
            held[..., 1 + present, :] = scores if scores.shape[-2] > 1 else np.concatenate([-scores, scores], axis=-2)
        return held
