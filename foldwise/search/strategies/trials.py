"""A block's `trials`: each round tries the points that look best after the rounds before it."""

from foldwise.candidates.trial_blocks import TrialBlock, trial_blocks
from foldwise.execution.proposals import Proposal
from foldwise.learners import identity
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Params
from foldwise.search.strategies.base import SearchView, Strategy
from foldwise.search.suggesting import RANDOM_TRIALS, suggest

# Fixed, so that the trials do not depend on the number of workers.
_TRIALS_A_ROUND = 4


class Trials(Strategy):
    """Its state lists, for each block, the indexes of its trials so far."""

    name = "trials"

    def applies(self, job_data: JobData) -> bool:
        return bool(trial_blocks(job_data.spec.candidates, job_data.task))

    def propose(self, view: SearchView) -> Proposal | None:
        if view.state and view.interrupted:
            return None
        blocks = trial_blocks(view.job_data.spec.candidates, view.job_data.task)
        candidates, state = list(view.candidates), []
        for number, (block, indexes) in enumerate(zip(blocks, view.state or [[]] * len(blocks), strict=True)):
            added = _next_trials(view, block, indexes, candidates, number)
            state.append([*indexes, *range(len(candidates), len(candidates) + len(added))])
            candidates += added
        added = candidates[len(view.candidates) :]
        return Proposal.model_validate({"add": added, "state": state}) if added else None


def _next_trials(
    view: SearchView, block: TrialBlock, indexes: list[int], candidates: list[Params], number: int
) -> list[Params]:
    if not (count := min(_TRIALS_A_ROUND if indexes else RANDOM_TRIALS, block.trials - len(indexes))):
        return []
    known = set(map(identity, candidates))

    def new_candidate(point: Params) -> Params | None:
        params = block.candidate(point)
        return params if params and identity(params) not in known else None

    tried = list(zip([candidates[index] for index in indexes], view.mean_errors(indexes).tolist(), strict=True))
    return suggest(block.space, tried, count, (view.job_data.spec.seed, number, len(indexes)), new_candidate)
