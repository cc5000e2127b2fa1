"""A selection as a notebook shows it."""

from collections.abc import Sequence

from foldwise.report.templating import render
from foldwise.schemas.notices import Notice
from foldwise.schemas.report import Verdict
from foldwise.schemas.results import Candidate

_SHOWN = 10


def notebook_summary(verdict: Verdict, candidates: Sequence[Candidate], notices: Sequence[Notice]) -> str:
    """An HTML fragment with no styles, so that it takes the notebook's theme."""
    return render("notebook.html", verdict=verdict, shown=candidates[:_SHOWN], total=len(candidates), notices=notices)
