"""The tree of commands. Their modules import anything heavy inside a command, to start fast."""

from itertools import takewhile
from typing import Any

import typer
from typer.core import TyperGroup

from eigengate.cli.commands import (
    audit,
    compression,
    doors,
    galleries,
    keys,
    models,
    people,
    recognition,
    webhooks,
)
from eigengate.cli.commands.backup import backup, restore
from eigengate.cli.commands.enroll import enroll
from eigengate.cli.commands.reader import reader
from eigengate.cli.commands.serve import serve, worker
from eigengate.cli.commands.watch import watch
from eigengate.cli.studies.calibrate import calibrate
from eigengate.cli.studies.demo import demo
from eigengate.cli.studies.evaluation import evaluate
from eigengate.cli.studies.reproduce import reproduce


class _ListsByDefault(TyperGroup):
    """A group that runs `list` when no subcommand is named."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = list(takewhile(lambda word: not word.startswith("-"), args))
        taken = sum(one.param_type_name == "argument" for one in self.commands["list"].params)
        # With more words than `list` takes, the first is a subcommand, even if there is none such.
        named = len(words) > taken or (
            bool(args) and args[0] in {*self.commands, *ctx.help_option_names}
        )
        return super().parse_args(ctx, args if named else ["list", *args])


app = typer.Typer(
    help="Face recognition and picture compression by low-rank factorization.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    # Plain help starts faster, and a plain traceback shows no local variable, such as a key.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    serve,
    worker,
    backup,
    restore,
    demo,
    reproduce,
    evaluate,
    enroll,
    recognition.train,
    recognition.identify,
    recognition.verify,
    recognition.compare,
    recognition.detect,
    watch,
    doors.decide,
    reader,
    compression.compress,
    compression.decompress,
):
    app.command()(command)
app.add_typer(galleries.app, name="galleries", cls=_ListsByDefault)
app.add_typer(keys.app, name="keys", cls=_ListsByDefault)
app.add_typer(people.app, name="people", cls=_ListsByDefault)
app.add_typer(doors.app, name="doors", cls=_ListsByDefault)
app.add_typer(audit.app, name="audit", cls=_ListsByDefault)
app.add_typer(webhooks.app, name="webhooks", cls=_ListsByDefault)
models.app.command()(calibrate)
app.add_typer(models.app, name="models", cls=_ListsByDefault)
