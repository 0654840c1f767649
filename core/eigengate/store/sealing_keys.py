"""The keys that seal stored data: where they come from, and AES-256-GCM with them.

A sealed value is a mark, its key's id, a random nonce, and the ciphertext with its tag. Its place
is authenticated with it, so it opens nowhere else.
"""

import hmac
import os
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from eigengate.store.errors import Damaged, StoreError, Unavailable

VARIABLE = "EIGENGATE_SEALING_KEY"
_MARK = b"\0sealed1"
_HEADER, _NONCE = len(_MARK) + 8, 12
_BODY = _HEADER + _NONCE


@dataclass(frozen=True)
class KeySource:
    """The `text` of the variable, or else a `file`. Only a data folder's own file is written."""

    file: Path
    is_own: bool
    text: str = field(default="", repr=False)

    @classmethod
    def of(cls, folder: Path, file: Path | None = None) -> Self:
        text = os.environ.get(VARIABLE, "").strip()
        return cls((file or folder / "sealing.key").resolve(), not (file or text), text)

    @classmethod
    def named(cls) -> Self:
        """For a process with no data folder."""
        return cls.of(Path(), Path("sealing.key"))

    def __str__(self) -> str:
        return VARIABLE if self.text else str(self.file)

    def read(self) -> list[bytes]:
        """Oldest first."""
        try:
            text = self.text or self.file.read_text("utf-8-sig", errors="replace")
        except OSError as error:
            if self.is_own and isinstance(error, FileNotFoundError):
                return []
            raise _unusable(f"cannot read {self} or {VARIABLE}: {error.strerror}") from None
        words = text.replace(",", " ").split()
        if not (words and all(re.fullmatch("[0-9a-fA-F]{64}", word) for word in words)):
            raise _unusable(f"{self} must hold keys of 64 hex digits, as `openssl rand -hex 32`")
        return [bytes.fromhex(word) for word in words]

    def add_new(self) -> None:
        """The key is on the disk before it can seal anything."""
        assert self.is_own
        keys, draft = [*self.read(), secrets.token_bytes(32)], self.file.with_suffix(".new")
        self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.touch(mode=0o600)
        with draft.open("w") as file:
            file.writelines(f"{key.hex()}\n" for key in keys)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.file)
        if os.name == "posix":  # Windows cannot open a folder.
            os.fsync(folder := os.open(self.file.parent, os.O_RDONLY))
            os.close(folder)


class Sealer:
    """Holds a source's keys by their ids, and reads the source again for one that it lacks."""

    def __init__(self, source: KeySource) -> None:
        self.source, self._ciphers = source, dict[bytes, AESGCM]()
        # Until the database says that it has no such value left.
        self.accepts_clear = True

    def ids(self) -> list[str]:
        """Of the keys that the source has now, oldest first."""
        keys = {hmac.digest(key, b"id", "sha256")[:8].hex(): key for key in self.source.read()}
        self._ciphers |= {header(key_id): AESGCM(key) for key_id, key in keys.items()}
        return list(keys)

    def require(self, key_id: str) -> None:
        self._cipher(header(key_id))

    def seal(self, key_id: str, value: bytes, place: str) -> bytes:
        start, nonce = header(key_id), os.urandom(_NONCE)
        return start + nonce + self._cipher(start).encrypt(nonce, value, place.encode())

    def open(self, stored: bytes, place: str) -> bytes:
        is_clear = self.accepts_clear and not stored.startswith(_MARK)
        return stored if is_clear else self.unseal(stored, place)

    def unseal(self, stored: bytes, place: str) -> bytes:
        """As `open`, for a value that was never in the clear."""
        if not (cipher := self._ciphers.get(stored[:_HEADER])):
            if not stored.startswith(_MARK):
                raise _damaged(place)
            cipher = self._cipher(stored[:_HEADER])
        try:
            return cipher.decrypt(stored[_HEADER:_BODY], stored[_BODY:], place.encode())
        except (InvalidTag, ValueError):
            raise _damaged(place) from None

    def _cipher(self, start: bytes) -> AESGCM:
        if start not in self._ciphers and (key_id := start[len(_MARK) :].hex()) not in self.ids():
            cause = "has another key" if self.ids() else "does not exist"
            raise Unavailable(
                "SEALING_KEY_MISSING",
                f"the database is sealed with the key {key_id}, but {self.source} {cause}; give "
                f"that key in the file or in {VARIABLE}, or restore a backup into a new database",
            )
        return self._ciphers[start]


def header(key_id: str) -> bytes:
    """What every value that this key seals begins with."""
    return _MARK + bytes.fromhex(key_id)


def _unusable(cause: str) -> Unavailable:
    return Unavailable("SEALING_KEY_MISSING", f"there is no usable sealing key: {cause}")


def _damaged(place: str) -> StoreError:
    return Damaged("DATA_DAMAGED", f"the value at {place} is damaged, or was moved there")
