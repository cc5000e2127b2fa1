"""What strategies have decided. A round's decisions are stored with its units, and never made twice."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field, JsonValue

from foldwise.model.recipe import ModelRecipe
from foldwise.schemas.base import Params, Value


class Proposal(Value):
    """What a strategy wants done before it is asked again."""

    add: list[Params] = Field(default_factory=list)
    """New candidates, which take the next indexes. Each runs on every split unless `run` names it."""
    run: dict[int, int | None] = Field(default_factory=dict)
    """By index, how many of the first splits a candidate is to have; None for all. It revives a dropped one."""
    drop: dict[int, str] = Field(default_factory=dict)
    """By index, why a candidate gets no more splits."""
    in_order: bool = False
    """Whether to fit in the order of `run` and then of `add`, and not the cheapest first."""
    required: bool = False
    """Whether the work is done even if the time budget is spent."""
    state: JsonValue = None
    """A small note that the strategy gets back when it is next asked."""


class StrategyDecision(Value):
    """One answer of a strategy in one resampling."""

    resampling: str
    strategy: str
    proposal: Proposal | None = None
    """None once the strategy has finished."""
    cut_short: bool = False
    """Whether it was made to finish, because time ran out or the job was stopped."""


class RoundLog(Value):
    """What the scheduler decided for one round."""

    format: Literal[1] = 1
    decisions: list[StrategyDecision] = Field(default_factory=list)
    recipe: ModelRecipe | None = None
    """Chosen once the search has ended."""


@dataclass
class SearchState:
    """Where the search in one resampling stands after its decisions."""

    candidates: list[Params]
    """The plan's, then those that strategies added."""
    dropped: dict[int, str] = field(default_factory=dict)
    latest: Proposal = field(default_factory=Proposal)
    """With every added candidate named in `run`. All that earlier proposals asked for has ended."""
    states: dict[str, JsonValue] = field(default_factory=dict)
    finished: set[str] = field(default_factory=set)
    """The strategies that have nothing more to propose."""
    cut_short: bool = False

    @classmethod
    def after(cls, planned: list[Params], rounds: Iterable[RoundLog], resampling: str) -> "SearchState":
        state = cls(list(planned))
        for decision in (decision for log in rounds for decision in log.decisions):
            if decision.resampling == resampling:
                state.apply(decision)
        return state

    def apply(self, decision: StrategyDecision) -> None:
        self.cut_short |= decision.cut_short
        if (proposal := decision.proposal) is None:
            self.finished.add(decision.strategy)
            self.latest = Proposal()
            return
        added = range(len(self.candidates), len(self.candidates) + len(proposal.add))
        self.candidates += proposal.add
        run = proposal.run | {index: None for index in added if index not in proposal.run}
        self.dropped = {index: why for index, why in self.dropped.items() if index not in run} | proposal.drop
        self.latest = proposal.model_copy(update={"run": run})
        self.states[decision.strategy] = proposal.state
