"""Installing a key over OSDP's default one. Whoever taps the wire meanwhile learns it."""

import os
import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import osdp

from eigengate.reader.devices import bus, panel
from eigengate.reader.devices.card_reader import Poller
from eigengate.reader.errors import ReaderError


def card_reader(link: bus.Bus, file: Path, seconds: float) -> None:
    """Give a reader that is in install mode the key in `file`, which is made if there is none."""
    if not file.exists():
        _keep(secrets.token_bytes(16), file)
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    link, deadline = (
        replace(link, key=bus.parse_key(text, "card reader")),
        time.monotonic() + seconds,
    )
    # Unless it enforces the key, libosdp falls back on the default one and then installs its own.
    for flags in ([], [osdp.LibFlag.EnforceSecure]):
        if not _lasts(Poller(link, flags).is_linked, deadline):
            raise _failure(link, "the card reader took no key; put it in install mode")


def with_panel(link: bus.Bus, file: Path, seconds: float) -> None:
    """Accept a key from a panel, and write it to `file`."""
    if file.exists():
        raise ReaderError(f"{file} exists already; remove it to let the panel set another key")
    _keep(b"", file)  # A key that the panel has set must not be lost to a folder's permissions.
    keys: list[bytes] = []

    def answer(command: osdp.Command) -> None:
        if isinstance(command, osdp.commands.Keyset):
            _keep(command.data, file)
            keys.append(command.data)

    ours = panel.device(link.info([osdp.LibFlag.InstallMode]), answer)

    def is_paired() -> bool:
        link.port.serve(ours.ctx.refresh)
        return bool(keys)

    try:
        if not _lasts(is_paired, time.monotonic() + seconds):
            raise _failure(link, "the panel sent no key; have it secure the link to this reader")
    finally:
        if not keys:
            file.unlink()


def _lasts(holds: Callable[[], bool], deadline: float) -> bool:
    """Whether it holds for a second on end, which leaves time for the exchange to finish."""
    since = time.monotonic()
    while (now := time.monotonic()) - since < 1:
        if not holds():
            since = now
            if now > deadline:
                return False
    return True


def _keep(key: bytes, file: Path) -> None:
    with open(file, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as out:
        print(key.hex(), file=out, flush=True)
        os.fsync(out)


def _failure(link: bus.Bus, advice: str) -> ReaderError:
    if link.port.trouble:
        return ReaderError(f"cannot open the serial port {link.port.device}: {link.port.trouble}")
    return ReaderError(f"{advice}, and check the wiring, the address and the baud rate")
