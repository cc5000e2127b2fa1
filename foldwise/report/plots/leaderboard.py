"""The candidates' validation errors with error bars: the leaders by name, and all of them by rank."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.metrics.registry import METRICS
from foldwise.report.formatting import METRIC_WORDS, MetricWords, setting
from foldwise.report.plots.canvas import (
    BLUE,
    FAINT,
    MUTED,
    ORANGE,
    Canvas,
    Key,
    Plot,
    drawing,
    drawing_rows,
    number_ticks,
)
from foldwise.report.sections.parameters import by_rank
from foldwise.schemas.results import Candidate, Result

LEADERS = 8
_MOST_DRAWN = 400
_MOST_ARROWS = 20
_PREFIXES = {"transform": "", "kernel": "", "regularizer": "", "lambda": "λ=", "eta": "η="}

CHOSEN = Key("the chosen candidate", ORANGE, "diamond")
CONTENDER = Key("not ruled out", BLUE)
RULED_OUT = Key("ruled out", FAINT)
UNJUDGED = Key("other candidates", MUTED)
BASELINE = Key("baseline", MUTED, "dashed")
BEYOND = Key("off the scale", FAINT, "beyond")


@dataclass(frozen=True)
class Scored:
    """A candidate that has a validation error."""

    candidate: Candidate
    e_cv: float
    spread: float
    key: Key


@dataclass(frozen=True)
class Standings:
    """The candidates that finished, best first."""

    scored: list[Scored]
    words: MetricWords
    baseline: float | None
    ceiling: float
    """Where an axis of errors ends: one wild candidate must not flatten the rest."""

    @classmethod
    def of(cls, result: Result, candidates: Sequence[Candidate]) -> "Standings":
        scored = [
            Scored(each, each.e_cv, each.std_error or 0.0, mark_of(each, result))
            for each in by_rank(candidates)
            if each.status == "ok" and each.e_cv is not None
        ]
        past_best = 2 * ((result.best.e_cv or 0) + (result.best.std_error or 0))
        bound = METRICS[result.metric].ceiling if result.metric in METRICS else None
        ceiling = min(bound or 0, 1) or max(1.25 * (result.baseline or 0), past_best) or 1.0
        return cls(scored, METRIC_WORDS[result.metric], result.baseline, ceiling)


def mark_of(candidate: Candidate, result: Result) -> Key:
    if candidate.index == result.best.index:
        return CHOSEN
    return {True: RULED_OUT, False: CONTENDER, None: UNJUDGED}[candidate.ruled_out]


def leaderboard_plots(standings: Standings) -> list[Plot]:
    """A single candidate gets none."""
    if len(standings.scored) < 2:
        return []
    return [_leaders(standings), *([_all_by_rank(standings)] if len(standings.scored) > LEADERS else [])]


def marker(key: Key, size: float = 7) -> dict[str, Any]:
    """matplotlib's arguments for points that a legend shows as this key."""
    if key is CHOSEN:
        return {"marker": "D", "ms": 8.5, "color": key.colour, "mec": "white", "mew": 1, "ls": "", "zorder": 5}
    return {"marker": "o", "ms": size, "color": key.colour, "ls": "", "zorder": 3}


def mark_baseline(canvas: Canvas, baseline: float | None, rows: int = 0) -> list[Key]:
    """A dashed line, if it is near what has been drawn; its legend's entry if so. It stands upright across `rows`."""
    low, high = canvas.axes.dataLim.intervalx if rows else canvas.axes.dataLim.intervaly
    if baseline is None or baseline > high + (high - low) / 2:
        return []
    if rows:
        # It breaks off where a row's name and figure stand.
        tops = np.arange(rows) - 0.17
        canvas.axes.vlines([baseline] * rows, tops, tops + 0.48, MUTED, linestyles="dashed", lw=1)
    else:
        canvas.axes.axhline(baseline, color=MUTED, ls=(0, (4, 3)), lw=1)
    return [BASELINE]


def mark_beyond(canvas: Canvas, places: Sequence[float], upright: bool = False) -> list[Key]:
    """Arrowheads on the edge for errors past the ceiling; their legend's entry if there are any."""
    places = places[:: -(-len(places) // _MOST_ARROWS) or 1]
    axes, edge = canvas.axes, [1.0] * len(places)
    style: dict[str, Any] = {"ms": 6, "color": FAINT, "clip_on": False}
    if places and upright:
        axes.plot(edge, places, ">", transform=axes.get_yaxis_transform(), scalex=False, **style)
    elif places:
        axes.plot(places, edge, "^", transform=axes.get_xaxis_transform(), scaley=False, **style)
    return [BEYOND] if places else []


def _leaders(standings: Standings) -> Plot:
    shown = standings.scored[:LEADERS]
    if not any(each.key is CHOSEN for each in shown):
        shown[-1] = next(each for each in standings.scored if each.key is CHOSEN)
    title = "Every candidate" if len(shown) == len(standings.scored) else "The leaders"
    ceiling = standings.ceiling
    with drawing_rows(title, len(shown)) as canvas:
        for row, each in enumerate(shown):
            if each.e_cv <= ceiling:
                ends = np.clip([each.e_cv - each.spread, each.e_cv + each.spread], 0, ceiling)
                canvas.axes.plot(ends, [row, row], color=each.key.colour)
                canvas.axes.plot(each.e_cv, row, **marker(each.key))
        legend = [*_used(shown), *mark_baseline(canvas, standings.baseline, rows=len(shown))]
        legend += mark_beyond(canvas, [row for row, each in enumerate(shown) if each.e_cv > ceiling], upright=True)
        names = [_short_name(each.candidate, standings.scored) for each in shown]
        canvas.name_rows(names, [standings.words.error(each.e_cv) for each in shown])
        canvas.name_axes(standings.words.heading)
        number_ticks(canvas.axes.xaxis, standings.words.is_share)
        return canvas.finish("Lower is better. Bars show ± one standard error.", legend)


def _all_by_rank(standings: Standings) -> Plot:
    count, ceiling = len(standings.scored), standings.ceiling
    step = -(-count // _MOST_DRAWN)
    drawn = [(rank, each) for rank, each in enumerate(standings.scored, 1) if rank % step == 0 or each.key is CHOSEN]
    with drawing(f"All {count:,}, by rank", height=346) as canvas:
        for key in (UNJUDGED, RULED_OUT, CONTENDER, CHOSEN):
            points = [
                (rank, each.e_cv, each.spread) for rank, each in drawn if each.key is key and each.e_cv <= ceiling
            ]
            if points:
                ranks, errors, spreads = np.array(points).T
                lows, highs = np.clip([errors - spreads, errors + spreads], 0, ceiling)
                crowded = count > 60 and key is not CHOSEN
                canvas.axes.vlines(ranks, lows, highs, key.colour, lw=0.8 if crowded else 1.4, alpha=1 - 0.6 * crowded)
                canvas.axes.plot(ranks, errors, **marker(key, 3 if crowded else 5))
        legend = [*_used(standings.scored), *mark_baseline(canvas, standings.baseline)]
        legend += mark_beyond(canvas, [rank for rank, each in drawn if each.e_cv > ceiling])
        canvas.axes.set_xlim(0.5 - 0.02 * count, 0.5 + 1.02 * count)
        canvas.name_axes("Rank", standings.words.heading)
        number_ticks(canvas.axes.xaxis, integer=True)
        number_ticks(canvas.axes.yaxis, standings.words.is_share)
        canvas.axes.set_xticks([1, *(rank for rank in canvas.axes.get_xticks() if count / 10 < rank <= count)])
        thinned = f" One in {step} is drawn." if step > 1 else ""
        return canvas.finish(
            f"A long flat start means that the choice among the leaders matters little.{thinned}", legend
        )


def _used(scored: Sequence[Scored]) -> list[Key]:
    return [key for key in (CHOSEN, CONTENDER, RULED_OUT, UNJUDGED) if any(each.key is key for each in scored)]


def _short_name(candidate: Candidate, scored: Sequence[Scored]) -> str:
    """Only the keys that tell it from others of its learner; the table has the rest."""
    params = candidate.params
    kin = [other.candidate.params for other in scored if other.candidate.params["learner"] == params["learner"]]
    words = [
        f"{_PREFIXES.get(key, f'{key}=')}{setting(value)}"
        for key, value in params.items()
        if any(other.get(key) != value for other in kin)
    ]
    return f"{candidate.rank}. {', '.join([params['learner'], *words])}"
