"""Learners that other installed packages declare as entry points. The operator installs them; no caller can."""

import logging
from collections.abc import Container
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points

from foldwise.learners.learner import Learner

GROUP = "foldwise.learners"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plugins:
    """All three are by the learner's name."""

    learners: dict[str, Learner] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    """Its distribution, as `name==version`."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why it did not load."""


def load_plugins(built_in: Container[str]) -> Plugins:
    """One that does not load is logged and left out, so that it stops only the jobs that name it."""
    found = Plugins()
    for point in sorted(entry_points(group=GROUP), key=lambda point: (point.name, point.value)):
        source = f"{point.dist.name}=={point.dist.version}" if point.dist else point.value
        try:
            if point.name in built_in or point.name in found.learners:
                raise ValueError("another learner has that name")
            found.learners[point.name], found.sources[point.name] = _loaded(point), source
        except Exception as error:  # Importing another's package may raise anything.
            found.failures[point.name] = f"the plug-in '{point.name}' of {source} did not load: {error}."
            log.warning("Leaving out a learner, since %s", found.failures[point.name])
    return found


def _loaded(point: EntryPoint) -> Learner:
    declared = point.load()
    if not (isinstance(declared, type) and issubclass(declared, Learner)):
        raise TypeError(f"{point.value} is no subclass of foldwise.learners.Learner")
    if declared.name != point.name:
        raise ValueError(f"its class has the name {declared.name!r}, and the entry point must have the same")
    return declared()
