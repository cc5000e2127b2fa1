"""Routes whose memory grows with a table or a job. For a large one they run in a child process."""

import inspect
from collections.abc import Awaitable, Callable
from functools import wraps
from importlib import import_module
from typing import Any, TypeVar

from foldwise.store import Store, stored_jobs
from foldwise.store.child_process import MOST_NUMBERS, in_child
from foldwise.store.datasets import get_dataset
from foldwise.store.errors import Conflict
from foldwise.store.jobs import get_job

from .threads import slow

Answer = TypeVar("Answer")

# A table's cells are copied far less often than predictions are.
_CELLS_A_PREDICTION = 3


def apart_if_large(route: Callable[..., Answer]) -> Callable[..., Awaitable[Answer]]:
    """In place of `slow`, for a route that takes `store`, `owner`, a job's or a dataset's ID, and no upload."""

    @wraps(route)
    def by_size(**arguments: Any) -> Answer:
        store, owner = arguments["store"], arguments["owner"]
        dataset_id = arguments.get("dataset_id") or getattr(arguments.get("body"), "dataset_id", None)
        if _numbers(store, owner, arguments.get("job_id"), dataset_id) <= MOST_NUMBERS:
            return route(**arguments)
        too_large = Conflict("This takes more memory than the service's host has. Tell the operator.")
        answer: Answer = in_child(too_large, _call, route.__module__, route.__name__, arguments)
        return answer

    return slow(by_size)


def _numbers(store: Store, owner: str, job_id: str | None, dataset_id: str | None) -> int:
    sizes, width = [], 1
    if job_id is not None:
        get_job(store, owner, job_id)
        plan = stored_jobs.plan_of(store, job_id)
        shape, width = plan.shape, plan.prediction_format.width
        sizes += [shape.held * shape.splits * width, shape.rows * len(plan.features) // _CELLS_A_PREDICTION]
    if dataset_id is not None:
        dataset = get_dataset(store, owner, dataset_id)
        sizes += [dataset.rows * width, dataset.rows * len(dataset.columns) // _CELLS_A_PREDICTION]
    return max(sizes)


def _call(module: str, name: str, arguments: dict[str, Any]) -> Any:
    """Pickle finds a function by its name, which here is the decorated route's."""
    return inspect.unwrap(getattr(import_module(module), name))(**arguments)
