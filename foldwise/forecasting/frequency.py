"""From times to numbered periods, and back."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.forecasts import Frequency

Times = NDArray[Any]
"""`datetime64[us]`, or whole numbers."""

_SECOND = 10**6
_DAY = 86_400 * _SECOND
_WEEK, _YEAR = 7 * _DAY, 365.25 * _DAY
_UNITS = {"week": _WEEK, "day": _DAY, "hour": 3_600 * _SECOND, "minute": 60 * _SECOND, "second": _SECOND}
_FIRST_DAY = np.datetime64("1970-01-01")
# Fewer days than this may miss every weekend by chance.
_FEWEST_WEEKDAYS = 10


def find_frequency(times: Times) -> Frequency:
    """The commonest spacing of two or more sorted, distinct times. Some of them may be off it."""
    if times.dtype.kind != "M":
        return _spaced("number", times.astype(np.int64))
    days, months = times.astype("M8[D]"), times.astype("M8[M]")
    if np.median(np.diff(days).astype(int)) >= 28:
        from_start, from_end = ((times - edge).astype(np.int64) for edge in (months, months + np.timedelta64(1, "M")))
        is_weekly = not (np.diff(days).astype(int) % 7).any() and len(times) > 3
        if not is_weekly and (np.diff(months).astype(int) > 0).mean() > 0.9:
            within = min(from_start, from_end, key=lambda each: len(np.unique(each)))
            return _spaced("month", months.astype(np.int64), _commonest(within))
    found = _spaced("microsecond", times.astype(np.int64))
    if found.every == _DAY and len(times) >= _FEWEST_WEEKDAYS and np.is_busday(days).all():
        return _spaced("weekday", np.busday_count(_FIRST_DAY, days), found.offset)
    return found


def _spaced(unit: Any, counts: Ints, within: int = 0) -> Frequency:
    spacings = np.diff(counts)
    every = _commonest(spacings[spacings > 0])
    return Frequency(unit=unit, every=every, offset=_commonest(counts % every), within=within)


def _commonest(values: Ints) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def periods_of(frequency: Frequency, times: Times) -> tuple[Ints, NDArray[np.bool_]]:
    """Each time's period, and whether the time is on the frequency. Any day of a month stands for that month."""
    is_on = np.ones(len(times), bool)
    if frequency.unit == "month":
        counts = times.astype("M8[M]").astype(np.int64)
    elif frequency.unit == "weekday":
        days = times.astype("M8[D]")
        counts, is_on = np.busday_count(_FIRST_DAY, days), np.is_busday(days)
    else:
        counts = times.astype(np.int64)
        is_on = is_on if times.dtype.kind == "M" else counts == times
    periods, rest = np.divmod(counts - frequency.offset, frequency.every)
    return periods, is_on & (rest == 0)


def times_of(frequency: Frequency, periods: Ints) -> Times:
    counts, within = periods * frequency.every + frequency.offset, np.timedelta64(frequency.within, "us")
    if frequency.unit == "month":
        start, end = ((counts + later).astype("M8[M]").astype("M8[us]") for later in (0, 1))
        latest = end - np.timedelta64(1, "us")
        return np.asarray(end + within if frequency.within < 0 else np.minimum(start + within, latest))
    if frequency.unit == "weekday":
        return np.asarray(np.busday_offset(_FIRST_DAY, counts) + within)
    return counts if frequency.unit == "number" else counts.astype("M8[us]")


def time_text(time: Any) -> str:
    """A time as a message shows it."""
    return str(pd.Timestamp(time)).removesuffix(" 00:00:00") if isinstance(time, np.datetime64) else f"{time:.15g}"


def frequency_text(frequency: Frequency) -> str:
    """The length of a period, such as `15 minutes`."""
    unit: str = frequency.unit
    count = frequency.every
    if unit == "number":
        return str(count)
    if unit == "microsecond":
        unit = next((name for name, size in _UNITS.items() if count % size == 0), unit)
        count //= _UNITS.get(unit, 1)
    return f"{count} {unit}{'s' * (count > 1)}"


def calendar_seasons(frequency: Frequency) -> list[int]:
    """The periods in the two shortest of a day, a week and a year that hold several; `[1]` if none does."""
    if frequency.unit == "microsecond":
        cycles = [3_600 * _SECOND] * (frequency.every < 60 * _SECOND) + [_DAY, _WEEK]
        seasons = [cycle // frequency.every for cycle in cycles if cycle % frequency.every == 0]
        # A year of whole weeks keeps the weekday.
        seasons.append(364 if frequency.every == _DAY else round(_YEAR / frequency.every))
    else:
        seasons = {"weekday": [5, 260], "month": [12 // frequency.every], "number": []}[frequency.unit]
    return [season for season in seasons if 1 < season <= 100_000][:2] or [1]


def calendar(frequency: Frequency, seasons: tuple[int, ...], periods: Ints) -> dict[str, Floats]:
    """The parts of each period's date that can differ at this frequency, and its place in the season."""
    distinct, places = np.unique(periods, return_inverse=True)
    parts: dict[str, Any] = {"phase": (distinct + frequency.offset // frequency.every) % seasons[0]}
    if frequency.unit != "number":
        times = pd.DatetimeIndex(times_of(frequency, distinct))
        parts["month"] = times.month
        if frequency.unit != "month":
            parts |= {"day": times.day, "day_of_year": times.dayofyear - (times.is_leap_year & (times.month > 2))}
        if frequency.unit == "microsecond" and frequency.every < _DAY:
            parts["weekday"] = times.weekday
    return {name: np.asarray(values, float)[places] for name, values in parts.items()}
