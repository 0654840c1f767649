"""Posts events to webhooks, each on a thread of its own so that a slow one delays no other."""

import json
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import partial

import standardwebhooks

from eigengate.store.database import Database
from eigengate.store.polling import Loop
from eigengate.store.records import webhooks
from eigengate.store.records.audit import DELIVERED, Event, Filter, fields
from eigengate.store.records.receivers import Receiver
from eigengate.store.records.webhooks import Webhook
from eigengate.worker.delivery.follower import POLL, Follower
from eigengate.worker.delivery.posting import post


@contextmanager
def delivering(database: Database) -> Iterator[Loop]:
    busy: dict[str, Future[None]] = {}

    def step() -> None:
        for name in [name for name, work in busy.items() if work.done()]:
            busy.pop(name).result()
        if due := follower.due() - busy.keys():
            for hook in database.confirm(webhooks.by_id, None).values():
                if hook.id in due:
                    kinds = hook.kinds or DELIVERED
                    wanted = Filter(
                        kinds, hook.gallery or "", as_of=hook.created_at, webhook=hook.id
                    )
                    send = partial(_post, hook)
                    busy[hook.id] = threads.submit(follower.deliver, hook.id, wanted, send)

    loop = Loop("webhooks", step, POLL)
    follower = Follower(database, loop.stopping)
    with closing(follower), ThreadPoolExecutor(webhooks.MAX_COUNT, "webhook") as threads, loop:
        yield loop


def _post(webhook: Webhook, event: Event) -> None:
    data = fields(event)
    body = json.dumps({"type": event.kind, "timestamp": data["time"], "data": data})
    # The time keeps ids apart when a restored backup gives an event id out again.
    message_id = f"msg_{webhook.id}_{event.id}_{int(event.time)}"
    now = datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "user-agent": "Eigengate",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(webhook.secret).sign(message_id, now, body),
    }
    post(Receiver.at(webhook.url), body.encode(), headers)
