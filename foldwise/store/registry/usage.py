"""What each version has served, as counts by day. No row and no value of a row is stored."""

import math
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from functools import reduce
from operator import add

import numpy as np
from pydantic import Field
from sqlalchemy import delete, select

from foldwise.data_checks.drift import counted_drift
from foldwise.schemas.base import Value
from foldwise.schemas.models import Latency, Usage
from foldwise.store import Store
from foldwise.store.db.model_schema import ServedRow, VersionRow
from foldwise.store.registry.lookup import find_version, training_of

KEPT_DAYS = 90
_LATENCY_RATIO = 1.2


class Served(Value):
    """Counts of some requests."""

    rows: int = 0
    refused: int = 0
    latencies: dict[int, int] = Field(default_factory=dict)
    """The requests in each `latency_bin`."""
    columns: dict[str, list[int]] = Field(default_factory=dict)
    """Each input's values, in the bins that the version's training table fixes."""

    def __add__(self, other: "Served") -> "Served":
        both = {name: np.add(self.columns.get(name, 0), counts).tolist() for name, counts in other.columns.items()}
        return Served(
            rows=self.rows + other.rows,
            refused=self.refused + other.refused,
            latencies=Counter(self.latencies) + Counter(other.latencies),
            columns=self.columns | both,
        )


def latency_bin(seconds: float) -> int:
    return math.ceil(math.log(1000 * seconds, _LATENCY_RATIO))


def add_served(store: Store, version_id: str, served: Served) -> None:
    """Add to today's counts of a version, unless it has been deleted."""
    ours, today = ServedRow.version_id == version_id, _days_ago(0).isoformat()
    with store.database.write() as session:
        if session.scalar(select(VersionRow.id).where(VersionRow.id == version_id).with_for_update()) is None:
            return
        if row := session.scalar(select(ServedRow).where(ours, ServedRow.day == today)):
            row.counts = (Served.model_validate_json(row.counts) + served).model_dump_json()
        else:
            session.execute(delete(ServedRow).where(ours, ServedRow.day <= _days_ago(KEPT_DAYS).isoformat()))
            session.add(ServedRow(version_id=version_id, day=today, counts=served.model_dump_json()))


def usage_of(store: Store, owner: str, name: str, number_or_alias: str, days: int) -> Usage:
    """A version's usage in the last days, of which today is one."""
    version, since = find_version(store, owner, name, number_or_alias), _days_ago(days - 1)
    query = select(ServedRow.counts).where(ServedRow.version_id == version.id, ServedRow.day >= since.isoformat())
    with store.database.read() as session:
        served = reduce(add, map(Served.model_validate_json, session.scalars(query)), Served())
    training = training_of(store, version)
    return Usage(
        name=name,
        version=version.number,
        since=since,
        requests=sum(served.latencies.values()),
        rows=served.rows,
        refused=served.refused,
        latency=_latency(served.latencies) if served.latencies else None,
        drift=counted_drift(training.profile, training.quantiles, served.columns),
    )


def _latency(counts: dict[int, int]) -> Latency:
    bins = np.quantile(list(counts), [0.5, 0.95, 0.99], weights=list(counts.values()), method="inverted_cdf")
    median, p95, p99 = (float(f"{_LATENCY_RATIO**top:.3g}") for top in bins.tolist())
    return Latency(median=median, p95=p95, p99=p99)


def _days_ago(days: int) -> date:
    return datetime.now(UTC).date() - timedelta(days)
