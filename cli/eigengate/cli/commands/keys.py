"""`eigengate keys`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from eigengate.cli import options, output
from eigengate.cli.parsing.dates import Calendar
from eigengate.cli.session import bad_input, connect

if TYPE_CHECKING:
    from eigengate.client import Key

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
            key.door or ", ".join(key.doors),
            _state(key),
        )
        for key in found
    ]
    output.table(["id", "name", "scopes", "galleries", "door", "state"], rows)


def _state(key: "Key") -> str:
    if key.revoke_time:
        return f"revoked {output.moment(key.revoke_time)}"
    if not key.expire_time:
        return "active"
    has_expired = key.expire_time <= datetime.now(UTC)
    return f"{'expired' if has_expired else 'active until'} {output.moment(key.expire_time)}"


@app.command()
@options.grouped
def create(
    name: Annotated[str, typer.Argument(help="What the key is for.")],
    scope: Annotated[
        list[str], typer.Option(help="identify, enrol, decide, audit or admin; repeatable.")
    ],
    gallery: Annotated[list[str] | None, typer.Option(help="Limit it to this; repeatable.")] = None,
    door: Annotated[
        list[str] | None,
        typer.Option(help="Bind a decide key to this door, or limit an audit key to several."),
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Its last day or time.")] = None,
    calls_per_second: Annotated[float | None, typer.Option(help="A limit, on each server.")] = None,
    *,
    link: options.Link,
) -> None:
    """Create a key and print its secret, which cannot be shown again."""
    with connect(link) as client:
        if door and "" in door:
            raise bad_input("--door is empty; leave it out for a key that may ask any door")
        limits = Calendar.of(None).options({"until": until})
        if limits and not limits["until"]:
            raise bad_input("--until is empty; leave it out for a key that never expires")
        is_bound = door and len(door) == 1 and "audit" not in scope
        new = client.create_key(
            name,
            scopes=scope,
            galleries=gallery or (),
            door=door[0] if door and is_bound else None,
            doors=None if is_bound else door or None,
            until=limits.get("until"),
            calls_per_second=calls_per_second,
        )
    output.say(f"Created the key {new.key.key_id}. Keep its secret now.", err=True)
    output.report(link.json, new, new.secret)


@app.command()
@options.grouped
def revoke(key_id: Annotated[str, typer.Argument(metavar="ID")], link: options.Link) -> None:
    """Revoke a key."""
    with connect(link) as client:
        client.revoke_key(key_id)
    output.report(link.json, {"revoked": key_id}, f"Revoked {key_id}.")
