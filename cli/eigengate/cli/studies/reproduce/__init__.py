"""`eigengate reproduce`: the thesis's experiments, run again and written up as one page."""

from pathlib import Path
from typing import Annotated

import typer

from eigengate.cli import output
from eigengate.cli.files import Force, writing
from eigengate.cli.session import failures, file_errors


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
    from eigengate.cli.studies.reproduce.faces import read_orl, yale_stranger

    with failures(as_json=False), writing(target, force) as file:
        with file_errors("cannot read the faces"):
            faces, stranger = read_orl(orl), yale_stranger(yale) if yale else None
        if faces.damaged:
            files = output.count(len(faces.damaged), "damaged ORL file")
            output.say(f"warning: left out {files}: {', '.join(faces.damaged)}", err=True)

        from eigengate.cli.studies.reproduce.page import build

        html, findings = build(faces, stranger, lambda step: output.say(f"{step}…", err=True))
        file.write(html.encode(errors="replace"))
    for finding in findings:
        output.say(f"{finding.topic}: {finding.detail}")
    output.say(f"Wrote {target}.")
