"""The libraries that a fitted model is made of. A pickle is safe to load only with the versions that wrote it."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from foldwise.errors import InvalidInput
from foldwise.learners import learner_of
from foldwise.model.recipe import ModelRecipe

_OF_EVERY_MODEL = ("scikit-learn", "numpy", "scipy", "pandas")


class ChangedLibraries(InvalidInput):
    """A stored model was made by other versions of its libraries than those that are installed."""


@cache  # A process goes on with the code that it loaded, whatever is installed meanwhile.
def installed_version(distribution: str) -> str | None:
    try:
        return version(distribution)
    except PackageNotFoundError:
        return None


def installed_versions(*distributions: str) -> dict[str, str]:
    """The version of each distribution that is installed."""
    return {name: found for name in distributions if (found := installed_version(name))}


def learner_libraries(recipe: ModelRecipe) -> list[str]:
    """The distributions that the learners need beyond scikit-learn."""
    return list(dict.fromkeys(name for member in recipe.members for name in learner_of(member.params).requires))


def library_versions(recipe: ModelRecipe) -> dict[str, str]:
    """The version of every library that can change a result's last bits."""
    return installed_versions("foldwise", *_OF_EVERY_MODEL, *learner_libraries(recipe))


def changed_libraries(versions: Mapping[str, str]) -> dict[str, tuple[str, str | None]]:
    """Each library's version then and now, where they differ. Any later Foldwise loads a stored model."""
    pairs = {name: (then, installed_version(name)) for name, then in versions.items() if name != "foldwise"}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def require_same_libraries(versions: Mapping[str, str]) -> None:
    if changes := changed_libraries(versions):
        remedy = "Install those versions, or train the model again."
        raise ChangedLibraries("model", f"it was made by {listed_changes(changes)}, and may load wrongly. {remedy}")


def listed_changes(changes: Mapping[str, tuple[str, str | None]]) -> str:
    """The changes as text, such as `numpy 2.3.0 (now 2.4.1)`."""
    return ", ".join(f"{name} {then} (now {now or 'not installed'})" for name, (then, now) in changes.items())
