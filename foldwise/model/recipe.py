"""What g is made of. It is stored with the job, so that g can be described, and fitted again, without the search."""

from foldwise.schemas.base import Params, Value


class Member(Value):
    """A candidate that is refit on all rows to become part of g."""

    index: int
    params: Params
    weight: float = 1.0


class ModelRecipe(Value):
    """With the job's table, it decides g."""

    members: list[Member]
    """Their weights add up to 1."""

    @classmethod
    def alone(cls, index: int, params: Params) -> "ModelRecipe":
        """The recipe of a g that is one candidate."""
        return cls(members=[Member(index=index, params=params)])
