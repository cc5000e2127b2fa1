"""The validation error against each hyperparameter that varied: the best that was reached with each of its values."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from foldwise.report.formatting import setting
from foldwise.report.plots.canvas import (
    BLUE,
    FAINT,
    MUTED,
    SERIES,
    Key,
    Plot,
    drawing,
    drawing_rows,
    number_ticks,
    tick,
)
from foldwise.report.plots.leaderboard import CHOSEN, Scored, Standings, mark_baseline, mark_beyond, marker
from foldwise.schemas.report import VariedKey

_MOST_PLOTS = 12
_MOST_DOTS = 200
_MOST_ROWS = 18
_OTHERS = Key("other candidates", FAINT)


def parameter_plots(keys: Sequence[VariedKey], standings: Standings) -> list[Plot]:
    """One for each of the first keys."""
    learners = dict.fromkeys(each.candidate.params["learner"] for each in standings.scored)
    colours = {learner: SERIES[place % len(SERIES)] for place, learner in enumerate(learners)}
    return [
        _by_number(varied, colours, standings)
        if len({each.value for each in varied.values if _is_number(each.value)}) > 1
        else _by_choice(varied, standings)
        for varied in keys[:_MOST_PLOTS]
    ]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _thinned(points: list[tuple[float, float]]) -> tuple[list[float], list[float]]:
    kept = points[:: -(-len(points) // _MOST_DOTS) or 1]
    return [x for x, _ in kept], [y for _, y in kept]


def _by_choice(varied: VariedKey, standings: Standings) -> Plot:
    key, indexes = varied.key, defaultdict[str, set[int]](set)
    for value in varied.values:
        indexes[setting(value.value)].update(value.candidates)
    every = [[each for each in standings.scored if each.candidate.index in kin] for kin in indexes.values()]
    groups, ceiling = every[:_MOST_ROWS], standings.ceiling
    with drawing_rows(f"By {key}", len(groups)) as canvas:
        axes, legend = canvas.axes, [Key("the best with that value", BLUE)]
        others = [(each.e_cv, float(row)) for row, kin in enumerate(groups) for each in kin[1:] if each.e_cv <= ceiling]
        if others:
            axes.plot(*_thinned(others), **marker(_OTHERS, 4), alpha=0.6)
            legend.append(_OTHERS)
        bests = [(row, kin[0]) for row, kin in enumerate(groups) if kin[0].e_cv <= ceiling]
        axes.plot([best.e_cv for _, best in bests], [row for row, _ in bests], **marker(legend[0]))
        if e_ins := [(best.candidate.e_in, row) for row, best in bests if best.candidate.e_in is not None]:
            axes.plot(*zip(*e_ins, strict=True), "o", ms=6, mfc="white", mec=BLUE, mew=1.4)
            legend.append(Key("its training error", BLUE, "ring"))
        for row, kin in enumerate(groups):
            for each in (each for each in kin if each.key is CHOSEN):
                axes.plot(each.e_cv, row, **marker(CHOSEN))
                legend.append(CHOSEN)
        legend += mark_baseline(canvas, standings.baseline, rows=len(groups))
        legend += mark_beyond(canvas, [row for row, kin in enumerate(groups) if kin[-1].e_cv > ceiling], upright=True)
        canvas.name_rows(list(indexes)[:_MOST_ROWS], [standings.words.error(kin[0].e_cv) for kin in groups])
        canvas.name_axes(standings.words.heading)
        number_ticks(axes.xaxis, standings.words.is_share)
        return canvas.finish(f"The best {len(groups)} of {len(every):,} values." * (len(every) > len(groups)), legend)


def _by_number(varied: VariedKey, colours: dict[str, str], standings: Standings) -> Plot:
    key, ceiling, scale = varied.key, standings.ceiling, _Scale([value.value for value in varied.values])
    scored = {each.candidate.index: each for each in standings.scored}
    place = {index: scale.place(value.value) for value in varied.values for index in value.candidates}
    members, learners = [scored[index] for index in place], defaultdict[str, list[list[Scored]]](list)
    for value in varied.values:
        learners[value.learner].append([scored[index] for index in value.candidates])
    with drawing(f"By {key}") as canvas:
        axes, legend, others, has_e_in = canvas.axes, [], [], False
        for learner, kin in learners.items():
            groups = sorted(kin, key=lambda group: place[group[0].candidate.index])
            others += [(place[each.candidate.index], each.e_cv) for group in groups for each in group[1:]]
            step = -(-len(groups) // _MOST_DOTS)
            bests = [
                min(groups[at : at + step], key=lambda group: group[0].e_cv)[0] for at in range(0, len(groups), step)
            ]
            places, colour = [place[best.candidate.index] for best in bests], colours[learner]
            dots = "o" if len(bests) <= 30 else ""
            _line(axes, places, [best.e_cv for best in bests], ceiling, color=colour, marker=dots, ms=5, zorder=4)
            errors, spreads = np.array([(best.e_cv, best.spread) for best in bests]).T
            lows, highs = np.clip([errors - spreads, errors + spreads], 0, ceiling)
            axes.fill_between(places, lows, highs, where=errors <= ceiling, color=colour, alpha=0.1, lw=0)
            if any(best.candidate.e_in is not None for best in bests):
                _line(axes, places, [best.candidate.e_in for best in bests], ceiling, color=colour, ls=(0, (1, 2)))
                has_e_in = True
            legend.append(Key(learner, colour, "line"))
        legend += [Key("training error", MUTED, "dotted")] * has_e_in
        if others := [point for point in others if point[1] <= ceiling]:
            axes.plot(*_thinned(others), **marker(_OTHERS, 4), alpha=0.5)
            legend.append(_OTHERS)
        for each in (each for each in members if each.key is CHOSEN):
            axes.plot(place[each.candidate.index], each.e_cv, **marker(CHOSEN))
            legend.append(CHOSEN)
        legend += mark_baseline(canvas, standings.baseline)
        beyond = {place[each.candidate.index] for each in members if each.e_cv > ceiling}
        legend += mark_beyond(canvas, sorted(beyond))
        ticks = scale.ticks()
        axes.set_xticks(list(ticks), [canvas.label(name, 80) for name in ticks.values()])
        canvas.name_axes(key + " (log scale)" * scale.log, standings.words.heading)
        number_ticks(axes.yaxis, standings.words.is_share)
        return canvas.finish(legend=legend)


def _line(axes: Axes, places: list[float], errors: Sequence[float | None], ceiling: float, **style: Any) -> None:
    """It leaves through the top where it passes the ceiling, without stretching the axis."""
    heights = np.minimum(np.array(errors, float), 5 * ceiling)
    axes.add_artist(Line2D(places, heights, **style))
    axes.plot(places, np.where(heights <= ceiling, heights, np.nan), visible=False)


class _Scale:
    """A linear or log axis with a place at its ends for what is not on it: 0 under a log, and null or `scale`."""

    def __init__(self, values: Sequence[Any]) -> None:
        numbers = sorted({value for value in values if _is_number(value)})
        positive = [value for value in numbers if value > 0]
        uneven = len(positive) > 1 and positive[len(positive) // 2 - 1] < positive[-1] / 5
        self.log = numbers[0] >= 0 and uneven and positive[-1] >= 20 * positive[0]
        self._numbers = positive if self.log else numbers
        self._low, self._high = self._position(self._numbers[0]), self._position(self._numbers[-1])
        space = (self._high - self._low) / 4
        words = dict.fromkeys(setting(value) for value in values if not _is_number(value))
        self._apart = {word: self._high + space * count for count, word in enumerate(words, 1)}
        if self.log and numbers[0] == 0:
            self._apart["0"] = self._low - space

    def place(self, value: Any) -> float:
        on_scale = _is_number(value) and (value > 0 or not self.log)
        return self._position(value) if on_scale else self._apart[setting(value)]

    def ticks(self) -> dict[float, str]:
        """The values tried, if they have room; else round ones."""
        places = [self._position(value) for value in self._numbers]
        if min(after - before for before, after in pairwise(places)) >= (self._high - self._low) / 7:
            ticks = {place: tick(float(f"{value:.4g}")) for place, value in zip(places, self._numbers, strict=True)}
        else:
            integer = self.log or all(isinstance(value, int) for value in self._numbers)
            found = MaxNLocator(6, integer=integer, steps=[1, 2, 5, 10]).tick_values(self._low, self._high)
            inside = [place for place in found if self._low - 1e-9 <= place <= self._high + 1e-9]
            ticks = {place: tick(float(f"{10**place:.2g}") if self.log else place) for place in inside}
        return ticks | {place: word for word, place in self._apart.items()}

    def _position(self, value: float) -> float:
        return math.log10(value) if self.log else value
