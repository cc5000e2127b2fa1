"""A finished job, as a person or a program reads it."""

from dataclasses import dataclass, field
from typing import Any, Self

from foldwise.cli.terminal import say, say_notices, say_table
from foldwise.client import Client
from foldwise.report.formatting import METRIC_WORDS, candidate_name, number
from foldwise.report.headline import Tested
from foldwise.report.verdict import verdict
from foldwise.schemas.api import Job
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Candidate, Result
from foldwise.schemas.spec import Spec


@dataclass(frozen=True)
class Answer:
    """The same with and without a service, but for `id`."""

    id: str | None
    spec: Spec
    result: Result
    candidates: list[Candidate]
    notices: list[Notice]
    """Those of reading the file, then the job's."""
    tests: list[Tested] = field(default_factory=list)
    """Those that a service has recorded, newest first."""

    @classmethod
    def fetched(cls, client: Client, job: Job) -> Self:
        """Of a job that has succeeded."""
        assert job.result is not None
        notices = dict.fromkeys([*client.dataset(job.dataset_id).notices, *job.notices])
        spec = Spec.model_validate(job.spec.model_dump(include=set(Spec.model_fields)))
        tests = [Tested(test.dataset_id, test) for test in client.tests(job)]
        return cls(job.id, spec, job.result, client.candidates(job), list(notices), tests)

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "tests"}
        return {"status": "succeeded", "verdict": self._verdict(), **fields}

    def _verdict(self) -> str:
        return str(verdict(self.result, self.spec, candidates=self.candidates, tests=self.tests))

    def show(self, top: int) -> None:
        """The leaderboard's first `top` rows, and the chosen one wherever it stands; the verdict; the notices."""
        best = self.result.best.index
        shown = [each for place, each in enumerate(self.candidates) if place < top or each.index == best]
        say(f"Leaderboard by validation error: {METRIC_WORDS[self.result.metric].error_name}, lower is better", "bold")
        say_table(
            ("Rank", "Candidate", "Error", "Std error", "Standing"),
            (_row(each, best) for each in shown),
            right=("Rank", "Error", "Std error"),
            wrap=("Candidate",),
        )
        if rest := len(self.candidates) - len(shown):
            say(f"... and {rest:,} more", "dim")
        say()
        say(self._verdict(), prose=True)
        if self.notices:
            say()
        say_notices(self.notices)


def _row(candidate: Candidate, best: int) -> list[object]:
    if candidate.index == best:
        standing = "chosen"
    elif candidate.status != "ok":
        standing = candidate.status
    else:
        standing = {True: "ruled out", False: "not ruled out", None: ""}[candidate.ruled_out]
    errors = ("" if value is None else number(value) for value in (candidate.e_cv, candidate.std_error))
    return [candidate.rank or "", candidate_name(candidate.params), *errors, standing]
