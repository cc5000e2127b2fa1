"""For operators."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from foldwise.schemas.api import Health
from foldwise.store.errors import Unavailable
from foldwise.store.queue.heartbeats import parts_down

from ..parameters import TheStore
from ..problems import problems

router = APIRouter(tags=["Operations"])


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz", responses=problems(403))
async def check_liveness() -> Health:
    """200 once the service accepts jobs. It asks no other part, so a restart is the remedy when it fails."""
    return Health()


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz", responses=problems(403, 503))
def check_readiness(store: TheStore) -> Health:
    """200 if a job would run now. Otherwise 503, naming what is down: database, broker, storage or worker."""
    if down := parts_down(store):
        raise Unavailable(*down)
    return Health()


@router.get(
    "/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}} | problems(401, 403, 429, 503)
)
def get_metrics(request: Request) -> Response:
    """Prometheus metrics: counts over all owners, with no names or IDs."""
    return Response(request.app.state.metrics.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
