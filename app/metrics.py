"""Prometheus metrics: this process's requests, and the queue as the database has it."""

from collections.abc import Iterator
from http import HTTPMethod
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from foldwise.schemas.api import JobStatus
from foldwise.store import Store
from foldwise.store.errors import Unavailable
from foldwise.store.queue.heartbeats import queue_stats
from foldwise.store.queue.leases import OPEN

_BUCKETS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)


class Metrics:
    """One API process's metrics. No label holds an owner, an ID or a caller's text."""

    def __init__(self, store: Store) -> None:
        self._registry = registry = CollectorRegistry()
        labels = ["method", "route"]
        self._requests = Counter("foldwise_requests", "Requests answered.", [*labels, "status"], registry=registry)
        self._seconds = Histogram(
            "foldwise_request_seconds", "Time to answer, `wait` included.", labels, buckets=_BUCKETS, registry=registry
        )
        registry.register(_Queue(store))
        ProcessCollector(registry=registry)

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        method = method if method in HTTPMethod.__members__ else "other"
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def text(self) -> bytes:
        return generate_latest(self._registry)


class _Queue(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            counted = queue_stats(self._store)
        except Unavailable:
            counted = None
        yield GaugeMetricFamily("foldwise_database_up", "Whether the database answers.", int(counted is not None))
        if counted is None:
            return
        yield _by_status("foldwise_jobs", "Stored jobs.", get_args(JobStatus), counted.jobs)
        yield _by_status("foldwise_units", "Units that have not ended.", OPEN, counted.open_units)
        yield _by_status("foldwise_webhooks", "Webhooks.", ("pending", "delivered", "failed"), counted.webhooks)
        yield GaugeMetricFamily("foldwise_queued_seconds", "The age of the oldest queued job.", counted.longest_wait)
        yield GaugeMetricFamily("foldwise_worker_processes", "Processes that can run units.", counted.processes)
        yield GaugeMetricFamily("foldwise_solver_fallbacks", "Solver errors in stored jobs.", counted.fallbacks)


def _by_status(name: str, meaning: str, statuses: tuple[str, ...], counts: dict[str, int]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(name, meaning, labels=["status"])
    for status in statuses:
        family.add_metric([status], counts.get(status, 0))
    return family
