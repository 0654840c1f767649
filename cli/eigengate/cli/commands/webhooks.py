"""`eigengate webhooks`."""

from typing import Annotated

import typer
from typer import Argument, Option

from eigengate.cli import options, output
from eigengate.cli.session import connect

app = typer.Typer(help="List, create and delete webhooks.")


@app.command("list")
@options.grouped
def list_webhooks(link: options.Link) -> None:
    """List the webhooks, with the state of their delivery. This is the default."""
    with connect(link) as client:
        found = list(client.webhooks())
    rows = [
        (
            hook.webhook_id,
            hook.url,
            ", ".join(hook.kinds) or "all",
            hook.gallery or "all",
            hook.cursor,
            hook.last_error,
        )
        for hook in found
    ]
    headers = ["id", "url", "kinds", "gallery", "delivered to", "error"]
    output.listing(link.json, found, headers, rows, "There are no webhooks.")


@app.command()
@options.grouped
def create(
    url: Annotated[str, Argument(metavar="URL", help="Where to post events.")],
    kind: Annotated[list[str] | None, Option(help="Only these events; repeatable.")] = None,
    gallery: Annotated[str | None, Option(help="Only this gallery's events.")] = None,
    allow_plaintext: Annotated[
        bool, Option("--allow-plaintext", help="Accept http:// beyond loopback.")
    ] = False,
    *,
    link: options.Link,
) -> None:
    """Create a webhook and print its signing secret, which cannot be shown again."""
    with connect(link) as client:
        new = client.create_webhook(
            url, kinds=kind or (), gallery=gallery, allow_plaintext=allow_plaintext
        )
    output.say(f"Created the webhook {new.webhook.webhook_id}. Keep its secret now.", err=True)
    output.report(link.json, new, new.secret)


@app.command()
@options.grouped
def delete(
    webhook_id: Annotated[str, Argument(metavar="ID")],
    yes: options.Yes = False,
    *,
    link: options.Link,
) -> None:
    """Delete a webhook."""
    output.confirm(f"Delete the webhook {webhook_id}?", yes)
    with connect(link) as client:
        client.delete_webhook(webhook_id)
    output.report(link.json, {"deleted": webhook_id}, f"Deleted the webhook {webhook_id}.")
