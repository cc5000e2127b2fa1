"""E_cv against each key that varied: the best that was reached with each of its values."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from foldwise.report.canvas import BLUE, FAINT, MUTED, SERIES, Key, Plot, drawing, drawing_rows, number_ticks, tick
from foldwise.report.formatting import setting
from foldwise.report.plots.leaderboard import CHOSEN, Scored, Standings, mark_baseline, mark_beyond, marker

_MOST_DOTS = 200
_MOST_ROWS = 18
_OTHERS = Key("other candidates", FAINT)


def parameter_plots(standings: Standings) -> list[Plot]:
    """`learner` first, then the keys of the best candidates."""
    learners = _grouped(standings.scored, "learner")
    plots = [_by_choice("learner", standings.scored, standings)] if len(learners) > 1 else []
    colours = {learner: SERIES[place % len(SERIES)] for place, learner in enumerate(learners)}
    for key in dict.fromkeys(key for each in standings.scored for key in each.candidate.params if key != "learner"):
        having = {name: [each for each in kin if _has(each, key)] for name, kin in learners.items()}
        varied = {name: kin for name, kin in having.items() if len(_grouped(kin, key)) > 1}
        members = [each for each in standings.scored if each.candidate.params["learner"] in varied and _has(each, key)]
        if sum(_is_number(_value(kin[0], key)) for kin in _grouped(members, key).values()) > 1:
            plots.append(_by_number(key, varied, colours, standings))
        elif members:
            plots.append(_by_choice(key, members, standings))
    return plots


def _has(each: Scored, key: str) -> bool:
    return key in each.candidate.params or key == "transform"


def _value(each: Scored, key: str) -> Any:
    return each.candidate.params.get(key, "linear")


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _grouped(scored: Sequence[Scored], key: str) -> dict[str, list[Scored]]:
    """By the key's value, in the order given."""
    groups = defaultdict(list)
    for each in scored:
        groups[repr(_value(each, key))].append(each)
    return {name.strip("'"): group for name, group in groups.items()}


def _thinned(points: list[tuple[float, float]]) -> tuple[list[float], list[float]]:
    kept = points[:: -(-len(points) // _MOST_DOTS) or 1]
    return [x for x, _ in kept], [y for _, y in kept]


def _by_choice(key: str, members: list[Scored], standings: Standings) -> Plot:
    every = list(_grouped(members, key).values())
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
            legend.append(Key("its E_in", BLUE, "ring"))
        for row, kin in enumerate(groups):
            for each in (each for each in kin if each.key is CHOSEN):
                axes.plot(each.e_cv, row, **marker(CHOSEN))
                legend.append(Key("m*", CHOSEN.colour, CHOSEN.mark))
        legend += mark_baseline(canvas, standings.baseline, upright=True)
        legend += mark_beyond(canvas, [row for row, kin in enumerate(groups) if kin[-1].e_cv > ceiling], upright=True)
        names = [setting(_value(kin[0], key)) for kin in groups]
        canvas.name_rows(names, [standings.words.error(kin[0].e_cv) for kin in groups])
        canvas.name_axes(f"E_cv ({standings.words.error_name})")
        number_ticks(axes.xaxis, standings.words.is_share)
        return canvas.finish(f"The best {len(groups)} of {len(every):,} values." * (len(every) > len(groups)), legend)


def _by_number(key: str, learners: dict[str, list[Scored]], colours: dict[str, str], standings: Standings) -> Plot:
    members = [each for kin in learners.values() for each in kin]
    scale = _Scale([_value(each, key) for each in members])
    ceiling = standings.ceiling
    with drawing(f"By {key}") as canvas:
        axes, legend, others, has_e_in = canvas.axes, [], [], False
        for learner, kin in learners.items():
            groups = sorted(_grouped(kin, key).values(), key=lambda group: scale.place(_value(group[0], key)))
            others += [(scale.place(_value(each, key)), each.e_cv) for group in groups for each in group[1:]]
            step = -(-len(groups) // _MOST_DOTS)
            bests = [
                min(groups[at : at + step], key=lambda group: group[0].e_cv)[0] for at in range(0, len(groups), step)
            ]
            places, colour = [scale.place(_value(best, key)) for best in bests], colours[learner]
            dots = "o" if len(bests) <= 30 else ""
            _line(axes, places, [best.e_cv for best in bests], ceiling, color=colour, marker=dots, ms=5, zorder=4)
            errors, spreads = np.array([(best.e_cv, best.spread) for best in bests]).T
            lows, highs = np.clip([errors - spreads, errors + spreads], 0, ceiling)
            axes.fill_between(places, lows, highs, where=errors <= ceiling, color=colour, alpha=0.1, lw=0)
            if any(best.candidate.e_in is not None for best in bests):
                _line(axes, places, [best.candidate.e_in for best in bests], ceiling, color=colour, ls=(0, (1, 2)))
                has_e_in = True
            legend.append(Key(learner, colour, "line"))
        legend += [Key("E_in", MUTED, "dotted")] * has_e_in
        if others := [point for point in others if point[1] <= ceiling]:
            axes.plot(*_thinned(others), **marker(_OTHERS, 4), alpha=0.5)
            legend.append(_OTHERS)
        for each in (each for each in members if each.key is CHOSEN):
            axes.plot(scale.place(_value(each, key)), each.e_cv, **marker(CHOSEN))
            legend.append(Key("m*", CHOSEN.colour, CHOSEN.mark))
        legend += mark_baseline(canvas, standings.baseline, upright=False)
        beyond = {scale.place(_value(each, key)) for each in members if each.e_cv > ceiling}
        legend += mark_beyond(canvas, sorted(beyond))
        ticks = scale.ticks()
        axes.set_xticks(list(ticks), [canvas.label(name, 12) for name in ticks.values()])
        canvas.name_axes(key + " (log scale)" * scale.log, f"E_cv ({standings.words.error_name})")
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
        gap = (self._high - self._low) / 4
        words = dict.fromkeys(setting(value) for value in values if not _is_number(value))
        self._apart = {word: self._high + gap * count for count, word in enumerate(words, 1)}
        if self.log and numbers[0] == 0:
            self._apart["0"] = self._low - gap

    def place(self, value: Any) -> float:
        on_scale = _is_number(value) and (value > 0 or not self.log)
        return self._position(value) if on_scale else self._apart[setting(value)]

    def ticks(self) -> dict[float, str]:
        """The values tried, if they have room; else round ones."""
        places = [self._position(value) for value in self._numbers]
        if min(after - before for before, after in pairwise(places)) >= (self._high - self._low) / 7:
            ticks = {place: tick(float(f"{value:.4g}")) for place, value in zip(places, self._numbers, strict=True)}
        else:
            whole = self.log or all(isinstance(value, int) for value in self._numbers)
            found = MaxNLocator(6, integer=whole, steps=[1, 2, 5, 10]).tick_values(self._low, self._high)
            inside = [place for place in found if self._low - 1e-9 <= place <= self._high + 1e-9]
            ticks = {place: tick(float(f"{10**place:.2g}") if self.log else place) for place in inside}
        return ticks | {place: word for word, place in self._apart.items()}

    def _position(self, value: float) -> float:
        return math.log10(value) if self.log else value
