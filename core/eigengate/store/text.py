"""The one rule for names and other text that users store."""

import unicodedata

from eigengate.store.errors import InvalidText

MAX_LENGTH = 256


def clean(text: str, what: str, *, limit: int = MAX_LENGTH) -> str:
    """Returns `text` in NFC, so that a name typed on any system is the same name."""
    # Composition at most quarters a length, so a huge text is refused without being read.
    if len(text) <= 4 * limit:
        text = unicodedata.normalize("NFC", text)
    if len(text) > limit:
        raise InvalidText("INVALID_NAME", f"{what} has {len(text)} characters; at most {limit} fit")
    if "\0" in text:
        raise InvalidText("INVALID_NAME", f"{what} contains a NUL character")
    return text


def name(text: str, what: str) -> str:
    """As `clean`, for text that identifies something and so cannot be blank."""
    if not text.strip():
        raise InvalidText("INVALID_NAME", f"{what} is empty")
    return clean(text, what)


def folded(text: str) -> str:
    """The form in which searches compare: SQL's own case folding is ASCII-only in SQLite."""
    return text.casefold()


def comparable(text: str) -> str:
    """A name as it would be stored, for a comparison that must not fail on a bad one."""
    return unicodedata.normalize("NFC", text[: 4 * MAX_LENGTH + 1])
