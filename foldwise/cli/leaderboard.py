"""The leaderboard as a table that fits a page."""

import re
from collections import defaultdict

from foldwise.cli.terminal import say, say_table
from foldwise.report.formatting import METRIC_WORDS, learner_name, number, setting
from foldwise.schemas.results import Candidate, Result

_TOP, _FEW_SETTINGS = 10, 3


def show_leaderboard(result: Result, candidates: list[Candidate], top: int | None, *, is_automatic: bool) -> None:
    """Print the first `top` candidates, and the chosen one wherever it stands.

    The caller of an automatic search chose no settings. So unless `top` is given, it gets the best of each learner.
    """
    by_learner: dict[str, list[Candidate]] = defaultdict(list)
    for each in candidates:
        by_learner[each.params["learner"]].append(each)
    in_brief = is_automatic and top is None
    leading = [kin[0] for kin in by_learner.values()] if in_brief else candidates[: _TOP if top is None else top]
    indexes = {result.best.index, *(each.index for each in leading)}
    shown = [each for each in candidates if each.index in indexes]

    columns: dict[str, list[object]] = {
        "Rank": [each.rank or "" for each in shown],
        "Learner": [re.sub("^(an?|the) ", "", learner_name(each.params)) for each in shown],
    }
    if in_brief:
        columns["Tried"] = [f"{len(by_learner[each.params['learner']]):,}" for each in shown]
    else:
        telling = {learner: _telling_settings(kin) for learner, kin in by_learner.items()}
        columns["Settings"] = [_settings(each, telling[each.params["learner"]]) for each in shown]
    columns["Error"] = ["" if each.e_cv is None else number(each.e_cv) for each in shown]
    columns["Std error"] = ["" if each.std_error is None else number(each.std_error) for each in shown]
    columns["Standing"] = ["chosen" if each.index == result.best.index else _standing(each) for each in shown]
    columns = {name: cells for name, cells in columns.items() if any(cells)}

    say(f"Leaderboard by validation error: {METRIC_WORDS[result.metric].error_name}, lower is better", "bold")
    rows, figures = zip(*columns.values(), strict=True), ("Rank", "Tried", "Error", "Std error")
    say_table(list(columns), rows, right=figures, wrap=("Learner", "Settings"))
    if rest := len(candidates) - len(shown):
        say(f"... and {rest:,} more" + (". These are the best of each learner." if in_brief else ""), "dim")


def _telling_settings(kin: list[Candidate]) -> list[str]:
    """The names of the settings that vary among one learner's candidates. Of many, only enough to tell them apart."""

    def distinct(names: list[str]) -> int:
        return len({tuple(repr(each.params.get(name)) for name in names) for each in kin})

    varied = [name for name in dict.fromkeys(name for each in kin for name in each.params) if distinct([name]) > 1]
    wanted = distinct(varied)
    for name in reversed(list(varied)):
        if len(varied) > _FEW_SETTINGS and distinct(others := [each for each in varied if each != name]) == wanted:
            varied = others
    return varied


def _settings(candidate: Candidate, names: list[str]) -> str:
    return ", ".join(f"{name}={setting(candidate.params[name])}" for name in names if name in candidate.params)


def _standing(candidate: Candidate) -> str:
    if candidate.status != "ok":
        return candidate.status
    return {True: "ruled out", False: "not ruled out", None: ""}[candidate.ruled_out]
