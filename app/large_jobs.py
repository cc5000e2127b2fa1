"""Routes that read a job's splits and held-out predictions. For a large job they run in a child process."""

import inspect
from collections.abc import Awaitable, Callable
from functools import wraps
from importlib import import_module
from typing import Any, TypeVar

from foldwise.store import stored_jobs
from foldwise.store.child_process import MOST_NUMBERS, in_child
from foldwise.store.errors import Conflict
from foldwise.store.jobs import get_job

from .threads import slow

Answer = TypeVar("Answer")


def reads_job(route: Callable[..., Answer]) -> Callable[..., Awaitable[Answer]]:
    """In place of `slow`, for a route that takes `store`, `owner` and `job_id`, and no upload."""

    @wraps(route)
    def by_size(**arguments: Any) -> Answer:
        store, job_id = arguments["store"], arguments["job_id"]
        get_job(store, arguments["owner"], job_id)
        plan = stored_jobs.plan_of(store, job_id)
        predictions = plan.shape.held * plan.shape.splits * plan.prediction_format.width
        # Columns are read one at a time, and copied far less often than predictions.
        if max(predictions, plan.shape.rows * len(plan.features) // 5) <= MOST_NUMBERS:
            return route(**arguments)
        too_large = Conflict("This job's results do not fit in this host's memory. Tell the operator.")
        answer: Answer = in_child(too_large, _call, route.__module__, route.__name__, arguments)
        return answer

    return slow(by_size)


def _call(module: str, name: str, arguments: dict[str, Any]) -> Any:
    """Pickle finds a function by its name, which here is the decorated route's."""
    return inspect.unwrap(getattr(import_module(module), name))(**arguments)
