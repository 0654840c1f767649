"""The commands of `eigengate people` for enrolment by link."""

from pathlib import Path
from typing import Annotated

import typer

from eigengate.cli import options, output
from eigengate.cli.parsing.dates import Calendar
from eigengate.cli.session import Exit, bad_input, connect, file_errors

app = typer.Typer()

InvitationId = Annotated[int, typer.Argument(metavar="ID", help="The invitation's id.")]


@app.command()
@options.grouped
def invite(
    gallery: options.GalleryName,
    person: options.PersonId,
    url: Annotated[str, typer.Option(help="The console's address, as their phone reaches it.")],
    consent_text: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="In UTF-8. Default: that of the latest invitation."),
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Default: in 7 days.")] = None,
    *,
    link: options.Link,
) -> None:
    """Print a link at which a person gives their consent and takes their pictures."""
    with connect(link) as client:
        with file_errors(f"cannot read {consent_text}"):
            try:
                text = consent_text.read_text("utf-8-sig") if consent_text else None
            except UnicodeDecodeError:
                raise bad_input(f"{consent_text} is not UTF-8; save it as that") from None
        last = Calendar.of(None).options({"until": until}).get("until")
        new = client.gallery(gallery).invite(person, consent_text=text, until=last)
    output.report(link.json, new, f"{url.rstrip('/')}/{new.path}")


@app.command()
@options.grouped
def invitations(
    gallery: options.GalleryName,
    state: Annotated[str | None, typer.Option(help="accepted lists those to approve.")] = None,
    *,
    link: options.Link,
) -> None:
    """List invitations, newest first."""
    with connect(link) as client:
        found = list(client.gallery(gallery).invitations(state=state))
    rows = [
        (x.invitation_id, x.person_id, x.state, *map(output.moment, (x.create_time, x.answer_time)))
        for x in found
    ]
    columns = ["id", "person", "state", "made", "answered"]
    output.listing(link.json, found, columns, rows, "There are no such invitations.")


@app.command()
@options.grouped
def approve(
    gallery: options.GalleryName,
    invitation: InvitationId,
    force: Annotated[bool, typer.Option("--force", help="Even if they seem another's.")] = False,
    *,
    link: options.Link,
) -> None:
    """Enrol the pictures that came by a link. The console shows them."""
    with connect(link) as client:
        done = client.gallery(gallery).approve_invitation(invitation, force=force)
    words = "\n".join(dict.fromkeys(f"Not approved: {one.message}" for one in done.rejected))
    output.report(link.json, done, words or f"Enrolled {output.count(len(done.accepted), 'face')}.")
    if done.rejected:
        raise typer.Exit(Exit.NEGATIVE)


@app.command()
@options.grouped
def cancel_invitation(
    gallery: options.GalleryName, invitation: InvitationId, *, link: options.Link
) -> None:
    """End a link, and erase any pictures that came by it."""
    with connect(link) as client:
        client.gallery(gallery).cancel_invitation(invitation)
    output.report(link.json, {"cancelled": invitation}, f"Cancelled the invitation {invitation}.")
