"""Notices about how the search went, and about the data that it ran on."""

from foldwise.notices import Notice
from foldwise.results import Result
from foldwise.search.choosing import Selection
from foldwise.search.study import Study
from foldwise.search.units import Evidence


def remarks(study: Study, evidence: Evidence, selection: Selection, result: Result) -> list[Notice]:
    return []
