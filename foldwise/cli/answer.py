"""A finished job, as a person or a program reads it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from foldwise.cli.leaderboard import show_leaderboard
from foldwise.cli.terminal import progress_bar, say, say_notices
from foldwise.client import Client, Unreachable
from foldwise.report.headline import Tested
from foldwise.report.verdict import verdict
from foldwise.schemas.api import Job
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Candidate, Result
from foldwise.schemas.spec import Spec

if TYPE_CHECKING:
    from foldwise.local.selection import Selection


@dataclass(frozen=True)
class Answer:
    """A job's findings. Only `id` and `tests` depend on whether a service ran it."""

    id: str | None
    spec: Spec
    result: Result
    candidates: list[Candidate]
    notices: list[Notice]
    """The notices of reading the file, then the job's."""
    tests: list[Tested] = field(default_factory=list)
    """The tests that a service has recorded, newest first."""

    @classmethod
    def local(cls, selection: "Selection") -> Self:
        return cls(None, selection.spec, selection.result, selection.candidates, selection.notices)

    @classmethod
    def fetched(cls, client: Client, job: Job) -> Self:
        """The answer of a service's job that has succeeded."""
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

    def show(self, top: int | None = None) -> None:
        """Print the leaderboard, the verdict and the notices."""
        show_leaderboard(self.result, self.candidates, top, is_automatic=bool(self.spec.auto))
        say()
        say(self._verdict(), prose=True)
        if self.notices:
            say()
        say_notices(self.notices)


def follow(client: Client, job_id: str) -> Answer:
    """Wait for a service's job, with a progress bar."""
    try:
        with progress_bar("Validating") as advance:
            job = client.wait(job_id, on_progress=advance)
    except (KeyboardInterrupt, Unreachable):
        say(f"The job goes on. Follow it with: foldwise watch {job_id} --url {client.url}", stderr=True)
        raise
    return Answer.fetched(client, job)
