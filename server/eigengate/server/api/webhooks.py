"""WebhookService."""

from eigengate.server.api import convert
from eigengate.server.api.audit import KINDS
from eigengate.server.api.service import Service
from eigengate.server.call import Call
from eigengate.server.events import webhooks
from eigengate.store.records.receivers import Receiver
from eigengate.store.records.webhooks import Webhook
from eigengate.v1 import webhooks_pb2 as pb

service = Service(pb.DESCRIPTOR)


@service.rpc()
def create_webhook(call: Call, request: pb.CreateWebhookRequest) -> pb.CreateWebhookResponse:
    kinds = [KINDS.member(kind) for kind in request.kinds]
    webhook = webhooks.create(
        call, request.url, kinds, request.gallery, allow_plaintext=request.allow_plaintext
    )
    return pb.CreateWebhookResponse(webhook=_webhook(webhook), secret=webhook.secret)


@service.rpc()
def list_webhooks(call: Call, request: pb.ListWebhooksRequest) -> pb.ListWebhooksResponse:
    page = webhooks.page(call, convert.paging(request))
    return pb.ListWebhooksResponse(
        webhooks=map(_webhook, page.items), next_page_token=page.next_token
    )


@service.rpc()
def test_webhook(call: Call, request: pb.TestWebhookRequest) -> pb.TestWebhookResponse:
    return pb.TestWebhookResponse(event_id=webhooks.test(call, request.webhook_id))


@service.rpc()
def delete_webhook(call: Call, request: pb.DeleteWebhookRequest) -> pb.DeleteWebhookResponse:
    webhooks.delete(call, request.webhook_id)
    return pb.DeleteWebhookResponse()


def _webhook(webhook: Webhook) -> pb.Webhook:
    receiver = Receiver.at(webhook.url)
    return pb.Webhook(
        webhook_id=webhook.id,
        url=receiver.origin + receiver.target,
        kinds=sorted(map(KINDS.number, webhook.kinds)),
        gallery=webhook.gallery or "",
        cursor=webhook.position,
        last_error=webhook.last_error or "",
        create_time=convert.timestamp(webhook.created_at),
    )
