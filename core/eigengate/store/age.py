"""Backups in the age format, so that the `age` command opens them too."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from io import BytesIO
from typing import BinaryIO

import pyrage

from eigengate.store.errors import StoreError

Writing = Callable[[BinaryIO], object]


@dataclass(frozen=True)
class Lock:
    """Public keys, of age or of SSH, or else a passphrase."""

    recipients: Sequence[str] = ()
    passphrase: str = field(default="", repr=False)

    def encrypt(self, write: Writing, target: BinaryIO) -> None:
        if not self.recipients:  # pyrage has no stream for a passphrase.
            write(clear := BytesIO())
            target.write(pyrage.passphrase.encrypt(clear.getvalue(), self.passphrase))
            return
        recipients = [_recipient(text.strip()) for text in self.recipients]
        with _piped(write) as source:
            pyrage.encrypt_io(source, target, recipients)


def is_encrypted(file: BinaryIO) -> bool:
    file.seek(0)
    start = file.read(64)
    file.seek(0)
    return start.startswith(b"age-encryption.org/")


def with_passphrase(file: BinaryIO, passphrase: str) -> BinaryIO:
    with _refusing("passphrase"):
        return BytesIO(pyrage.passphrase.decrypt(file.read(), passphrase))


@contextmanager
def with_identity(file: BinaryIO, identity: str) -> Iterator[BinaryIO]:
    """Decrypts as it is read. `identity` is the text of a private key's file."""

    def write(target: BinaryIO) -> None:
        with _refusing("private key"):
            lines = [line for line in identity.split() if line.startswith("AGE-SECRET-KEY-")]
            keys = [*map(pyrage.x25519.Identity.from_str, lines)]
            pyrage.decrypt_io(file, target, keys or [_ssh_identity(identity)])

    file.seek(0)
    with _piped(write) as source:
        yield source


def _ssh_identity(text: str) -> object:
    return pyrage.ssh.Identity.from_buffer(text.encode())


def _recipient(text: str) -> object:
    kind = pyrage.ssh if text.startswith("ssh-") else pyrage.x25519
    try:
        return kind.Recipient.from_str(text)
    except pyrage.RecipientError:
        # It is not quoted, since it may be the private key.
        message = "a recipient must be a public key that begins with age1, ssh-ed25519 or ssh-rsa"
        raise StoreError("BAD_RECIPIENT", message) from None


@contextmanager
def _refusing(secret: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except (pyrage.DecryptError, pyrage.IdentityError, OSError) as error:
        message = f"this {secret} does not open the backup, or the file is damaged: {error}"
        raise StoreError("BAD_BACKUP", message) from None


@contextmanager
def _piped(write: Writing) -> Iterator[BinaryIO]:
    """What `write` writes, to be read, with none of it on a disk. Its failure comes first."""
    reading, writing = os.pipe()

    def run() -> None:
        with suppress(BrokenPipeError), os.fdopen(writing, "wb") as target:
            write(target)

    with ThreadPoolExecutor(1, "backup") as pool:
        written = pool.submit(run)
        try:
            with os.fdopen(reading, "rb") as source:
                yield source
        finally:
            written.result()
