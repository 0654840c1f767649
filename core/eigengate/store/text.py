"""The one rule for names and other text that users store."""

import hashlib
import unicodedata

from eigengate.store.errors import InvalidText

MAX_LENGTH = 256
# Letters whose accent Unicode does not take apart.
_UNDECOMPOSED = str.maketrans(
    {**dict(zip("øłđðħıŧ’", "olddhit'", strict=True)), "æ": "ae", "œ": "oe"}
)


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
    """As `clean`, for text that identifies something and so cannot be blank.

    Spaces around it are dropped.
    """
    if not text.strip():
        raise InvalidText("INVALID_NAME", f"{what} is empty")
    return clean(text, what).strip()


def folded(text: str) -> str:
    """The form in which searches compare, with no case and no accents."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", text).casefold().translate(_UNDECOMPOSED)
    return "".join(char for char in apart if not unicodedata.combining(char))


def sortable(name: str | None, person_id: str) -> str:
    """Orders people by name, or else by id. It differs for each id, and fits in a page's token."""
    digest = hashlib.sha256(person_id.encode()).hexdigest()[:16]
    return f"{clean(folded(name or person_id)[:100], 'the name')} {digest}"


def comparable(text: str) -> str:
    """A name as it would be stored, for a comparison that must not fail on a bad one."""
    return unicodedata.normalize("NFC", text[: 4 * MAX_LENGTH + 1]).strip()
