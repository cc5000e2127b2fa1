"""All that the sections of a report are computed from."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import pyarrow as pa

from foldwise.analysis.conclusion import Conclusion
from foldwise.analysis.out_of_fold import g_held_out_table
from foldwise.execution.units import History
from foldwise.planning.job_data import JobData
from foldwise.report.headline import Tested, soundest_first
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Result
from foldwise.schemas.spec import Spec


@dataclass(frozen=True)
class JobDetails:
    """What the engine does not know of a job."""

    dataset: str
    """The dataset's name."""
    job_id: str | None = None
    name: str | None = None
    """The job's name, if it has been changed since it ran."""
    ended_at: datetime | None = None
    """In UTC."""
    notices: Sequence[Notice] = ()
    """Any beyond those of the conclusion."""
    tests: Sequence[Tested] = ()
    """Newest first."""
    prior_candidates: int = 0
    """How many candidates earlier jobs tried on the same content."""


@dataclass(frozen=True)
class ReportedJob:
    """A job that has succeeded."""

    job_data: JobData
    conclusion: Conclusion
    history: History
    details: JobDetails

    @property
    def spec(self) -> Spec:
        return self.job_data.spec

    @property
    def result(self) -> Result:
        return self.conclusion.result

    @cached_property
    def tests(self) -> list[Tested]:
        """The soundest first."""
        return soundest_first(self.result, self.details.tests)

    @cached_property
    def held_out(self) -> pa.Table:
        """What the model's recipe makes of its members' out-of-fold predictions."""
        return g_held_out_table(self.job_data, self.history, self.conclusion.recipe)
