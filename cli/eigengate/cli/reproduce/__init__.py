"""`eigengate reproduce`: the thesis's experiments, run again and written up as one page."""

from pathlib import Path
from typing import Annotated

import typer

from eigengate.cli import output
from eigengate.cli.compression import Force
from eigengate.cli.session import Exit, bad_input


def reproduce(
    orl: Annotated[
        Path,
        typer.Option(metavar="DIR", help="The ORL faces: s1 to s40, each with 1.pgm to 10.pgm."),
    ],
    yale: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The Yale faces, for the two trials with a stranger."),
    ] = None,
    target: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write.")
    ] = Path("thesis-report.html"),
    force: Force = False,
) -> None:
    """Rerun the thesis's experiments into an HTML report. Needs no server."""
    from eigengate.cli.reproduce.faces import read_orl, yale_stranger
    from eigengate.client import EigengateError, InvalidRequestError

    try:
        _check_target(target, force)
        faces, stranger = read_orl(orl), yale_stranger(yale) if yale else None
        if faces.damaged:
            files = output.count(len(faces.damaged), "damaged ORL file")
            output.say(f"warning: left out {files}: {', '.join(faces.damaged)}", err=True)

        from eigengate.cli.reproduce.page import build

        html, findings = build(faces, stranger, lambda step: output.say(f"{step}…", err=True))
        target.write_text(html, encoding="utf-8", errors="replace")
    except (EigengateError, OSError) as error:
        output.say(
            f"error: {error.message if isinstance(error, EigengateError) else error}", err=True
        )
        mistaken = isinstance(error, InvalidRequestError | OSError)
        raise typer.Exit(Exit.BAD_INPUT if mistaken else Exit.FAILED) from error
    for finding in findings:
        output.say(f"{finding.topic}: {finding.detail}")
    output.say(f"Wrote {target}.")


def _check_target(target: Path, force: bool) -> None:
    if not target.parent.is_dir():
        raise bad_input(f"cannot write {target}: there is no folder {target.parent}")
    if target.is_dir():
        raise bad_input(f"{target} is a folder; name a file with --output")
    if target.exists() and not force:
        raise bad_input(f"{target} exists; add --force, or choose a file with --output")
