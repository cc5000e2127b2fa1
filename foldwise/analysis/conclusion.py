"""What is stored of a job that succeeded. With its arrays, it answers every later question."""

from typing import Literal

from foldwise.model.recipe import ModelRecipe
from foldwise.schemas.base import Value
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Candidate, Result


class Conclusion(Value):
    """All that a job that succeeded has to say."""

    format: Literal[1] = 1
    result: Result
    candidates: list[Candidate]
    """Best first."""
    notices: list[Notice]
    """The plan's among them."""
    model: str
    """The name under which the final model is stored."""
    fold_errors: str | None
    """The name of a stored array [candidates, splits] with NaN for null; None for a pooled metric."""
    stored_recipe: ModelRecipe | None = None
    """Release 1.0 stored none. Read `recipe`."""

    @property
    def recipe(self) -> ModelRecipe:
        """What g is made of."""
        return self.stored_recipe or ModelRecipe.alone(self.result.best.index, self.result.best.params)
