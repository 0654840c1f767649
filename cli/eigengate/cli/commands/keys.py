"""`eigengate keys`."""

from typing import Annotated

import typer

from eigengate.cli import options, output
from eigengate.cli.session import bad_input, connect

app = typer.Typer(help="List, create and revoke API keys.")


@app.command("list")
@options.grouped
def list_keys(link: options.Link) -> None:
    """List the keys. This is the default."""
    with connect(link) as client:
        found = list(client.keys())
    if link.json:
        output.print_json(found)
        return
    rows = [
        (
            key.key_id,
            key.name,
            ", ".join(key.scopes),
            ", ".join(key.galleries) or "all",
            key.door,
            f"revoked {output.moment(key.revoke_time)}" if key.revoke_time else "active",
        )
        for key in found
    ]
    output.table(["id", "name", "scopes", "galleries", "door", "state"], rows)


@app.command()
@options.grouped
def create(
    name: Annotated[str, typer.Argument(help="What the key is for.")],
    scope: Annotated[
        list[str], typer.Option(help="identify, enrol, decide, audit or admin; repeatable.")
    ],
    gallery: Annotated[list[str] | None, typer.Option(help="Limit it to this; repeatable.")] = None,
    door: Annotated[str | None, typer.Option(help="Bind a decide key to this door.")] = None,
    *,
    link: options.Link,
) -> None:
    """Create a key and print its secret, which cannot be shown again."""
    with connect(link) as client:
        if door == "":
            raise bad_input("--door is empty; leave it out for a key that may ask any door")
        new = client.create_key(name, scopes=scope, galleries=gallery or (), door=door)
    output.say(f"Created the key {new.key.key_id}. Keep its secret now.", err=True)
    output.report(link.json, new, new.secret)


@app.command()
@options.grouped
def revoke(key_id: Annotated[str, typer.Argument(metavar="ID")], link: options.Link) -> None:
    """Revoke a key."""
    with connect(link) as client:
        client.revoke_key(key_id)
    output.report(link.json, {"revoked": key_id}, f"Revoked {key_id}.")
