"""What was tried, and what the model is made of."""

from collections import Counter, defaultdict

from foldwise.report.formatting import counted
from foldwise.report.reported_job import ReportedJob
from foldwise.report.sections.parameters import by_rank
from foldwise.schemas.report import LearnerTrials, MemberShare, SearchSection
from foldwise.schemas.results import Candidate


def search_section(job: ReportedJob) -> SearchSection:
    candidates = by_rank(job.conclusion.candidates)
    errors, members = {each.index: each.e_cv for each in candidates}, job.conclusion.recipe.members
    by_learner = defaultdict(list)
    for each in candidates:
        by_learner[each.params["learner"]].append(each)
    return SearchSection(
        summary=_summary(job, candidates, len(by_learner)),
        learners=[_trials(learner, kin) for learner, kin in by_learner.items()],
        members=[
            MemberShare(**dict(each), e_cv=errors[each.index]) for each in sorted(members, key=lambda m: -m.weight)
        ],
    )


def _trials(learner: str, kin: list[Candidate]) -> LearnerTrials:
    errors = [each.e_cv for each in kin if each.status == "ok" and each.e_cv is not None]
    return LearnerTrials(learner=learner, candidates=len(kin), finished=len(errors), e_cv=min(errors, default=None))


def _summary(job: ReportedJob, candidates: list[Candidate], learners: int) -> str:
    searcher = "The automatic search" if job.spec.auto else "The job"
    said = [f"{searcher} tried {counted(len(candidates), 'candidate')} of {counted(learners, 'learner')}."]
    statuses = Counter[str](each.status for each in candidates)
    fates = {"failed": "failed", "dropped": "dropped out early"}
    said += [f"{counted(statuses[status], 'candidate')} {fate}." for status, fate in fates.items() if statuses[status]]
    contenders = sum(each.status == "ok" and each.ruled_out is False for each in candidates)
    if contenders > 1:
        said.append(f"The data cannot tell which of {contenders:,} is truly the best: they are not ruled out.")
    elif contenders and statuses["ok"] > 1:
        said.append("The data rule out all candidates but one.")
    ensemble = job.result.ensemble
    made_of = f"a weighted mean of {len(ensemble.members)} candidates, each" if ensemble else "the chosen candidate,"
    said.append(f"The model is {made_of} fitted to all {counted(job.result.rows, 'row')}.")
    return " ".join(said)
