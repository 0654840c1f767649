"""The `eigengate` command."""

import atexit
import gc
import sys

from eigengate.cli import machine

# The extra that each command needs. The others only call a server, and run with any extra.
_EXTRAS = {
    **dict.fromkeys(["compress", "decompress"], "factor"),
    **dict.fromkeys(["reader", "watch"], "reader"),
    **dict.fromkeys(["serve", "worker", "backup", "restore", "models"], "server"),
    **dict.fromkeys(["demo", "evaluate", "reproduce"], "server"),
}


def main() -> None:
    """Run the command, or say how to install what it needs."""
    atexit.register(gc.freeze)  # Or the last collection would walk every module, to no purpose.
    machine.drop_service_links()
    try:
        from eigengate.cli.camera import hide_password

        hide_password()
        from eigengate.cli.app import app

        app(prog_name="eigengate")
    except ModuleNotFoundError as error:
        if not error.name or error.name.startswith("eigengate"):
            raise
        sys.exit(_advice("".join(sys.argv[1:2]), error.name))


def _advice(command: str, missing: str) -> str:
    extra = _EXTRAS.get(command, None if missing in ("typer", "rich") else "server")
    needs = f"the {extra} extra" if extra else "one of the extras factor, reader and server"
    return (
        f"error: the command needs {needs} ({missing} is missing). "
        f"Install Eigengate with it; in a checkout: pip install '.[{extra or 'server'}]'"
    )
