"""The recipe of a final model. With it, the model can be described, and fitted again, without the search."""

from foldwise.decisions.calibration import Calibrator
from foldwise.learners import learner_of
from foldwise.schemas.base import Params, Value, optional
from foldwise.schemas.decisions import Calibration, Coverage, IntervalRule
from foldwise.schemas.forecasts import Band


class Member(Value):
    """A candidate that is refit on all rows to become part of the final model."""

    index: int
    params: Params
    weight: float = 1.0


class ModelRecipe(Value):
    """The members of a model and what follows them. With the job's table, it decides the model."""

    members: list[Member]
    """Their weights add up to 1."""
    calibration: Calibration | None = None
    """How the method was chosen, if the spec asks for calibration."""
    calibrator: Calibrator | None = None
    """The map from the members' mean to the model's probabilities."""
    threshold: float | None = None
    """The model predicts the positive label where its probability, or else its decision score, is at least this."""
    costs: list[list[float]] | None = None
    """Without a threshold, the label of the least expected cost is predicted. [actual label, predicted label]"""
    interval: IntervalRule | None = None
    """The rule for intervals or sets. An exported Pipeline has it as plain data, in `interval_rule_`."""
    band: Band | None = optional()
    """A forecaster's rule for intervals, in its place."""
    coverage: Coverage | None = None
    """What to expect of that rule."""

    @property
    def weights(self) -> dict[int, float]:
        """The weight of each member, by its candidate's index."""
        return {member.index: member.weight for member in self.members}

    @property
    def has_probabilities(self) -> bool:
        """Whether a classifier of this recipe gives probabilities."""
        return self.calibrator is not None or all(learner_of(m.params).has_probabilities for m in self.members)

    @classmethod
    def alone(cls, index: int, params: Params) -> "ModelRecipe":
        """The recipe of a model that is one candidate."""
        return cls(members=[Member(index=index, params=params)])
