"""The commands of `eigengate people` for cards."""

from typing import Annotated

import typer

from eigengate.cli import options, output
from eigengate.cli.session import connect

app = typer.Typer()

Card = Annotated[str, typer.Argument(metavar="CARD", help="Its number. Leading zeros count.")]


@app.command()
@options.grouped
def add_card(
    gallery: options.GalleryName, person: options.PersonId, card: Card, *, link: options.Link
) -> None:
    """Give a person a further card."""
    with connect(link) as client:
        holder = client.gallery(gallery).add_card(person, card)
    output.report(link.json, holder, f"{holder.person_id} has {', '.join(holder.cards)}.")


@app.command()
@options.grouped
def block_card(gallery: options.GalleryName, card: Card, *, link: options.Link) -> None:
    """Stop a card until it is unblocked. Its use raises an alarm."""
    with connect(link) as client:
        holder = client.gallery(gallery).block_card(card)
    whose = f" of {holder.person_id}" if holder else ""
    output.report(link.json, holder, f"Blocked the card {card}{whose}.")


@app.command()
@options.grouped
def unblock_card(gallery: options.GalleryName, card: Card, *, link: options.Link) -> None:
    """Give a blocked card back to its holder."""
    with connect(link) as client:
        holder = client.gallery(gallery).unblock_card(card)
    whose = f" of {holder.person_id}" if holder else ""
    output.report(link.json, holder, f"Unblocked the card {card}{whose}.")
