"""Managing webhooks. The worker delivers to them."""

from collections.abc import Collection

import sqlalchemy as sa

from eigengate.server.call import Call
from eigengate.server.errors import (
    Forbidden,
    WrongState,
    invalid,
)
from eigengate.store.paging import Page, Paging
from eigengate.store.records import galleries, webhooks
from eigengate.store.records.audit import Kind
from eigengate.store.records.receivers import Receiver
from eigengate.store.records.webhooks import Webhook


def create(
    call: Call, url: str, kinds: Collection[Kind], gallery: str, *, allow_plaintext: bool
) -> Webhook:
    # The gate lets such a key through when the request names one of its galleries.
    if call.key.galleries:
        message = "a key that is limited to galleries cannot create webhooks"
        raise Forbidden("GALLERY_NOT_ALLOWED", message)
    try:
        receiver = Receiver.at(url)
    except ValueError as error:
        raise invalid(str(error), "INVALID_URL") from error
    if receiver.is_exposed and not allow_plaintext:
        message = "events name people: use an https:// URL, or set allow_plaintext"
        raise invalid(message, "INVALID_URL")
    with call.writing() as connection:
        if len(webhooks.by_id(connection)) >= webhooks.MAX_COUNT:
            raise WrongState(
                "TOO_MANY_WEBHOOKS", f"at most {webhooks.MAX_COUNT} webhooks can exist"
            )
        name = galleries.get(connection, gallery).name if gallery else None
        webhook = webhooks.create(connection, url, kinds, name)
        _record(connection, call, Kind.WEBHOOK_CREATED, webhook)
    return webhook


def page(call: Call, paging: Paging) -> Page[Webhook]:
    with call.services.database.read() as connection:
        return webhooks.page(connection, paging)


def test(call: Call, webhook_id: str) -> int:
    with call.writing() as connection:
        return _record(connection, call, Kind.WEBHOOK_TESTED, webhooks.get(connection, webhook_id))


def delete(call: Call, webhook_id: str) -> None:
    with call.writing() as connection:
        _record(connection, call, Kind.WEBHOOK_DELETED, webhooks.delete(connection, webhook_id))


def _record(connection: sa.Connection, call: Call, kind: Kind, webhook: Webhook) -> int:
    # Only the origin, because many receivers keep a token in the path or the query.
    detail = {"webhook_id": webhook.id, "origin": Receiver.at(webhook.url).origin}
    return call.record(connection, kind, detail)
