"""`eigengate sealing`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from eigengate.cli import options, output
from eigengate.cli.session import connect

if TYPE_CHECKING:
    from eigengate.client import Sealing

app = typer.Typer(help="Show and rotate the key that encrypts stored faces.")


@app.command("list")
@options.grouped
def show(link: options.Link) -> None:
    """Say whether everything is sealed. This is the default."""
    with connect(link) as client:
        _report(link, client.sealing())


@app.command()
@options.grouped
def rotate(
    wait: Annotated[bool, typer.Option(help="Return once everything is sealed again.")] = True,
    *,
    link: options.Link,
) -> None:
    """Move stored data to a new key, while doors answer."""
    with connect(link) as client:
        state = client.rotate_sealing_key()
        output.say("Keep a copy of the new key, which is the last in the server's list.", err=True)
        while wait and state.pending:
            time.sleep(0.5)
            state = client.sealing()
    _report(link, state)


def _report(link: options.Link, state: "Sealing") -> None:
    done = f"Everything is sealed with the key {state.key_id}, and no earlier key is needed."
    pending = f"A worker is sealing stored data with the key {state.key_id}. Keep any earlier key."
    output.report(link.json, state, pending if state.pending else done)
