"""The tree of commands. To start fast, only the one that is run is imported and built.

Their modules import anything heavy inside a command, since the help imports them all.
"""

from itertools import takewhile
from pkgutil import resolve_name
from typing import Any

import typer
from typer.core import TyperGroup

# Where each command's function, or each group's Typer, is under `eigengate.cli`.
_COMMANDS = {
    "serve": "commands.serve:serve",
    "worker": "commands.serve:worker",
    "backup": "commands.backup:backup",
    "restore": "commands.backup:restore",
    "demo": "studies.demo:demo",
    "reproduce": "studies.reproduce:reproduce",
    "evaluate": "studies.evaluation:evaluate",
    "enroll": "commands.enroll:enroll",
    "train": "commands.recognition:train",
    "identify": "commands.recognition:identify",
    "verify": "commands.recognition:verify",
    "compare": "commands.recognition:compare",
    "detect": "commands.recognition:detect",
    "watch": "commands.watch:watch",
    "decide": "commands.doors:decide",
    "reader": "commands.reader:reader",
    "pair": "commands.reader:pair",
    "compress": "commands.compression:compress",
    "decompress": "commands.compression:decompress",
    "galleries": "commands.galleries:app",
    "keys": "commands.keys:app",
    "sealing": "commands.sealing:app",
    "people": "commands.people:app",
    "doors": "commands.doors:app",
    "audit": "commands.audit:app",
    "webhooks": "commands.webhooks:app",
    "models": "commands.models:app",
    "models calibrate": "studies.calibrate:calibrate",
}
# Plain help starts faster, and a plain traceback shows no local variable, such as a key.
_PLAIN: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
}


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


class _LoadsOnDemand(TyperGroup):
    """Loads the command that is named, or else all, for the help and for a guess at a typo."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = [path for path in _COMMANDS if path.split()[:1] == args[:1]]
        tree, groups = typer.Typer(**_PLAIN), dict[str, typer.Typer]()
        for path in named or _COMMANDS:
            group, _, name = path.rpartition(" ")
            found = resolve_name(f"eigengate.cli.{_COMMANDS[path]}")
            if isinstance(found, typer.Typer):
                tree.add_typer(groups.setdefault(name, found), name=name, cls=_ListsByDefault)
            else:
                groups.get(group, tree).command(name)(found)
        self.commands = typer.main.get_group(tree).commands
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_LoadsOnDemand,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    **_PLAIN,
)


@app.callback()
def _root() -> None:
    """Face recognition and picture compression by low-rank factorization."""
