"""Sending the webhooks that are due, signed as Standard Webhooks specifies."""

import logging
import threading
from contextlib import suppress
from datetime import UTC, datetime

import httpx
from pydantic import AnyHttpUrl
from standardwebhooks import Webhook as Signer

from foldwise.process.logs import logged_with
from foldwise.store import Store
from foldwise.store.errors import Unavailable
from foldwise.store.webhooks import Webhook, is_allowed, record_attempt, take_due

_MOST_AT_ONCE = 16
_TIMEOUT = httpx.Timeout(15, connect=5)

log = logging.getLogger(__name__)


class WebhookSender:
    """Sends each webhook in a thread of its own, so that a slow receiver holds up no other."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._sending: list[threading.Thread] = []

    def send_due(self) -> None:
        self._sending = [thread for thread in self._sending if thread.is_alive()]
        for webhook in take_due(self._store, _MOST_AT_ONCE - len(self._sending)):
            self._sending.append(threading.Thread(target=deliver, args=(self._store, webhook), daemon=True))
            self._sending[-1].start()


def deliver(store: Store, webhook: Webhook) -> None:
    """Make one attempt and record it. One that cannot be recorded is made again."""
    with logged_with(job_id=webhook.job_id), suppress(Unavailable):
        # The operator may have shortened the list since the job was accepted.
        if not is_allowed(AnyHttpUrl(webhook.url), store.settings.webhook_allow):
            record_attempt(store, webhook, "The address is no longer listed.", final=True)
            return
        try:
            status = _post(webhook)
            error = None if httpx.codes.is_success(status) else f"The receiver answered {status}."
        except (httpx.HTTPError, httpx.InvalidURL) as failure:
            status, error = 0, f"The receiver was not reached: {type(failure).__name__}."
        log.info("Webhook attempt %d: %s", webhook.attempt, error or "delivered")
        record_attempt(store, webhook, error, final=status == httpx.codes.GONE)


def _post(webhook: Webhook) -> int:
    message_id, now = f"msg_{webhook.job_id}", datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(webhook.secret).sign(message_id, now, webhook.body),
    }
    # Streamed, so that the receiver's body is never read.
    with httpx.stream(
        "POST", webhook.url, content=webhook.body, headers=headers, timeout=_TIMEOUT, follow_redirects=False
    ) as reply:
        return reply.status_code
