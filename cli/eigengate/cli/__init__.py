"""The `eigengate` command."""

import sys

from eigengate.cli import machine


def main() -> None:
    """Run the command, or say how to install what it needs."""
    machine.drop_service_links()
    try:
        from eigengate.cli.app import app

        app(prog_name="eigengate")
    except ModuleNotFoundError as error:
        if (error.name or "eigengate").startswith("eigengate"):
            raise
        sys.exit(
            f"error: the command needs the server extra ({error.name} is missing). "
            "Install Eigengate with it; in a checkout: pip install '.[server]'"
        )
