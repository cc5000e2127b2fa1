"""The fits of the final model's members so far. With a `test`, each has two: with that part and without it."""

from foldwise.execution.units import History, Outcome
from foldwise.learners import identity
from foldwise.model.recipe import ModelRecipe
from foldwise.schemas.base import Params


class MemberFits:
    """What the units that have ended say of each candidate's fits."""

    def __init__(self, history: History, has_test: bool) -> None:
        self._kinds = [False, True] if has_test else [False]
        self._outcomes = {
            (identity(record.unit.refit), record.unit.is_for_test): record.outcome
            for record in history.records
            if record.unit.refit is not None
        }

    @property
    def any_skipped(self) -> bool:
        return any(outcome.skipped for outcome in self._outcomes.values())

    def was_skipped(self, params: Params) -> bool:
        return any(outcome and outcome.skipped for outcome in self._of(params))

    def failure(self, params: Params) -> str | None:
        """Why one of its fits gave no model."""
        failed = (each for each in self._of(params) if each and not each.skipped and each.model is None)
        return next((str(each.error or each.lost) for each in failed), None)

    def missing(self, params: Params) -> list[bool]:
        """For each fit that it still needs, whether that is the one for the test."""
        return [kind for kind, each in zip(self._kinds, self._of(params), strict=True) if not each or each.skipped]

    def of_recipe(self, recipe: ModelRecipe, for_test: bool = False) -> list[Outcome]:
        return [self._outcomes[identity(member.params), for_test] for member in recipe.members]

    def _of(self, params: Params) -> list[Outcome | None]:
        name = identity(params) if self._outcomes else ""
        return [self._outcomes.get((name, kind)) for kind in self._kinds]
