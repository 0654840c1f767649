"""The `eigengate` command."""

import sys


def main() -> None:
    """Run the command, or say how to install what it needs."""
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
