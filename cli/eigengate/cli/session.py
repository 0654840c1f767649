"""A command's connection to the server, and how its failures end the process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from eigengate.cli import output
from eigengate.cli.options import Link

if TYPE_CHECKING:
    from eigengate.client import Client, EigengateError


class Exit(IntEnum):
    """Exit codes. Typer also ends with 2 on a usage error."""

    NEGATIVE = 1
    BAD_INPUT = 2
    WRONG_STATE = 3
    BAD_KEY = 4
    UNAVAILABLE = 5
    FAILED = 6


@contextmanager
def failures(as_json: bool) -> Iterator[None]:
    """Turn any SDK error in the block into one line and an exit code."""
    try:
        yield
    except Exception as error:
        # Not before, since the SDK is slow to import and a command may need no server.
        import eigengate.client as sdk

        if not isinstance(error, sdk.EigengateError):
            raise
        exits = {
            sdk.InvalidRequestError: Exit.BAD_INPUT,
            sdk.NotFoundError: Exit.WRONG_STATE,
            sdk.AlreadyExistsError: Exit.WRONG_STATE,
            sdk.FailedPreconditionError: Exit.WRONG_STATE,
            sdk.AuthenticationError: Exit.BAD_KEY,
            sdk.PermissionDeniedError: Exit.BAD_KEY,
            sdk.UnavailableError: Exit.UNAVAILABLE,
            sdk.DeadlineExceededError: Exit.UNAVAILABLE,
        }
        output.say(f"error: {error.message}", err=True)
        if as_json:
            output.print_json({"error": error_fields(error)})
        raise typer.Exit(exits.get(type(error), Exit.FAILED)) from error


def error_fields(error: "EigengateError") -> dict[str, object]:
    return {"code": error.code.name, "reason": error.reason, "message": error.message}


@contextmanager
def connect(link: Link) -> Iterator["Client"]:
    """Yield a client, with `failures` around the block."""
    from eigengate.client import Client, Tls

    files = link.ca, link.client_cert, link.client_key
    tls = Tls(*files) if any(files) else link.tls
    address = link.address
    with failures(link.json), Client(address, api_key(address, link.data), tls=tls) as client:
        yield client


def api_key(address: str, data: Path) -> str:
    """Return the key for `address`. The data folder's key never leaves this machine."""
    from eigengate.client import AuthenticationError, is_loopback

    if key := os.environ.get("EIGENGATE_API_KEY"):
        return key
    file = data / "admin.key"
    if not is_loopback(address):
        raise AuthenticationError(
            f"no API key for {address}: set EIGENGATE_API_KEY ({file} is only sent to loopback)",
            "BAD_KEY",
        )
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise AuthenticationError(
            f"no API key: cannot read {file} ({error.strerror}). Start `eigengate serve`, "
            "name its folder with --data, or set EIGENGATE_API_KEY",
            "BAD_KEY",
        ) from error


def bad_input(message: str, reason: str = "INVALID_REQUEST") -> Exception:
    """Return the error to raise, inside `failures`, for input that the command itself refuses."""
    from eigengate.client import InvalidRequestError

    return InvalidRequestError(message, reason)


@contextmanager
def file_errors(what: str, reason: str = "INVALID_REQUEST") -> Iterator[None]:
    """Inside `failures`, report a fault with a local file as bad input."""
    try:
        yield
    except OSError as error:
        raise bad_input(f"{what}: {error.strerror}", reason) from error
