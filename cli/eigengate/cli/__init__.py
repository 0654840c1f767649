"""The `eigengate` command."""

import sys

from eigengate.cli import machine


def main() -> None:
    """Run the command, or say how to install what it needs."""
    machine.drop_service_links()
    try:
        from eigengate.cli.camera import hide_password

        hide_password()
        from eigengate.cli.app import app

        app(prog_name="eigengate")
    except ModuleNotFoundError as error:
        if (error.name or "eigengate").startswith("eigengate"):
            raise
        extra = "reader" if sys.argv[1:2] in (["reader"], ["watch"]) else "server"
        sys.exit(
            f"error: the command needs the {extra} extra ({error.name} is missing). "
            f"Install Eigengate with it; in a checkout: pip install '.[{extra}]'"
        )
