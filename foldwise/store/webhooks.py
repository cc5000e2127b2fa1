"""Which addresses may get a webhook, and which webhooks are due."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import unquote

from pydantic import AnyHttpUrl
from sqlalchemy import select, update

from foldwise.errors import InvalidInput, shown
from foldwise.store import Store
from foldwise.store.db.rows import moment, now
from foldwise.store.db.schema import DeliveryRow, JobRow, Now, OwnerRow

# Seconds from each failed attempt to the next: a little over three days in all.
RETRY_DELAYS = (1, 5, 30, 300, 1_800, 7_200, 18_000, 36_000, 50_400, 72_000, 86_400)
# If its sender dies, an attempt is made again after this long.
_SENDING_SECONDS = 30


@dataclass(frozen=True)
class Webhook:
    """One attempt to tell a caller that a job has ended. The ID and body are the same on every attempt."""

    job_id: str
    attempt: int
    url: str = field(repr=False)
    secret: str = field(repr=False)
    body: str = field(repr=False)


def is_allowed(url: AnyHttpUrl, listed: Iterable[AnyHttpUrl]) -> bool:
    """Whether it has a listed address's scheme, host and port, and a path at or under that address's."""
    path = url.path or "/"
    # A receiver may decode these into a way out of the listed path.
    segments = [segment.partition(";")[0] for segment in unquote(path).replace("\\", "/").split("/")]
    if url.username or url.password or ".." in segments:
        return False
    return any(
        (url.scheme, url.host, url.port) == (entry.scheme, entry.host, entry.port)
        and f"{path}/".startswith((entry.path or "").rstrip("/") + "/")
        for entry in listed
    )


def require_allowed(store: Store, url: AnyHttpUrl | None) -> None:
    """Refuse a job whose webhook would never be sent."""
    if url is not None and not is_allowed(url, store.settings.webhook_allow):
        remedy = "Ask the operator to add it to FOLDWISE_WEBHOOK_ALLOW, and put no user name or password in it."
        raise InvalidInput("webhook_url", f"{shown(str(url))} is not a listed address. {remedy}")


def take_due(store: Store, most: int) -> list[Webhook]:
    """Webhooks to send now, which no other worker will take meanwhile."""
    due = select(DeliveryRow).where(DeliveryRow.status == "pending", DeliveryRow.due_at <= Now())
    due = due.order_by(DeliveryRow.due_at).limit(most)
    with store.database.read() as session:
        if session.scalar(due) is None:
            return []
    taken = []
    with store.database.write() as session:
        for delivery in session.scalars(due.with_for_update(skip_locked=True)).all():
            delivery.attempts, delivery.due_at = delivery.attempts + 1, now(session) + _SENDING_SECONDS
            job = session.scalars(select(JobRow).where(JobRow.id == delivery.job_id)).one()
            secret = session.get_one(OwnerRow, job.owner).webhook_secret
            taken.append(Webhook(job.id, delivery.attempts, str(job.webhook_url), secret, _body(job)))
    return taken


def record_attempt(store: Store, webhook: Webhook, error: str | None, *, final: bool = False) -> None:
    """Note a delivery, or when to try again."""
    retry = error is not None and not final and webhook.attempt <= len(RETRY_DELAYS)
    status = "pending" if retry else "failed" if error else "delivered"
    delay = RETRY_DELAYS[webhook.attempt - 1] if retry else 0
    this = update(DeliveryRow).where(DeliveryRow.job_id == webhook.job_id, DeliveryRow.attempts == webhook.attempt)
    with store.database.write() as session:
        session.execute(this.values(status=status, error=error, due_at=Now() + delay))


def _body(job: JobRow) -> str:
    # Thin, as the standard suggests: the result stays behind the owner's key.
    data = {"id": job.id, "status": job.status, "name": job.name, "dataset_id": job.dataset_id}
    return json.dumps({"type": f"job.{job.status}", "timestamp": moment(job.ended_at or 0).isoformat(), "data": data})
