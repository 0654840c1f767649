"""`eigengate evaluate`: how well a gallery recognizes the people of a folder or a protocol."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from eigengate.cli import options, output, session
from eigengate.cli.files import Force, writing

if TYPE_CHECKING:
    from eigengate.cli.evaluate.run import Evaluation


@options.grouped
def evaluate(
    path: Annotated[
        Path,
        Argument(
            metavar="PATH",
            readable=False,
            help="A folder with one subfolder a person, or a CSV file of role, person and path.",
        ),
    ],
    models: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            envvar="EIGENGATE_MODELS",
            exists=True,
            file_okay=False,
            help="The folder of neural models.",
        ),
    ] = None,
    root: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="Where a CSV's paths start. Default: its folder, or the next up."
        ),
    ] = None,
    seed: Annotated[int, Option(help="Chooses a folder's split.")] = 0,
    target: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write an HTML report.")
    ] = None,
    force: Force = False,
    as_json: Annotated[bool, Option("--json", envvar="EIGENGATE_JSON", help="Print JSON.")] = False,
    *,
    settings: options.Settings,
) -> None:
    """Measure accuracy on your own pictures, with a temporary server."""
    from eigengate.cli.evaluate.protocol import load
    from eigengate.cli.evaluate.run import run
    from eigengate.cli.temporary import temporary_server

    report = writing(target, force, path) if target else nullcontext()
    with session.failures(as_json), report as file:
        protocol = load(path, root, seed)
        for one in protocol.skipped:
            output.say(f"skipped {one.path}: {one.message}", err=True)
        with temporary_server(models) as server:
            done = run(server.client, protocol, settings)
        (output.print_json if as_json else _show)(done)
        if file:
            from eigengate.cli.studies.evaluation.page import build

            file.write(build(done).encode(errors="replace"))
    if target:
        output.say(f"Wrote {target}.", err=True)


def _show(done: "Evaluation") -> None:
    from eigengate.cli.studies.evaluation import summary

    for line in summary.introduction(done):
        output.say(line)
    for part in summary.parts(done):
        output.say("")
        output.say(part.title)
        output.table(part.headers, part.rows)
        if part.remark:
            output.say(part.remark)
