"""Whatever a caller holds as a picture, to the bytes of an image file."""

import base64
import io
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias, Union, cast

from eigengate.client.errors import InvalidRequestError

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

Picture: TypeAlias = Union[
    str, os.PathLike[str], bytes, bytearray, memoryview, IO[bytes], "Image", "NDArray[Any]"
]

MAX_PICTURE_BYTES = 32 << 20
TOO_LARGE = "PICTURE_TOO_LARGE"
_DATA_URI = re.compile(r"data:[^,]{0,200};base64,", re.IGNORECASE)
_BASE64 = re.compile(r"[\w+/\r\n-]+=*\s*", re.ASCII)
_LONGEST_SHOWN = 200
_PNG_MODES = {"1", "L", "LA", "P", "RGB", "RGBA", "I;16", "I;16B"}


@dataclass(frozen=True, slots=True)
class VideoFrame:
    """A frame with its number and its time in its video. With no `picture`, nothing has moved."""

    picture: Picture | None
    number: int
    seconds: float


def each(pictures: Picture | Iterable[Picture]) -> Iterable[Picture]:
    """Return the pictures of an argument that is either one picture or several."""
    single = (
        isinstance(pictures, str | bytes | bytearray | memoryview)
        or hasattr(pictures, "read")
        or _is(pictures, "numpy", "ndarray")
        or not isinstance(pictures, Iterable)
    )
    return cast("Iterable[Picture]", [pictures] if single else pictures)


def encode(picture: Picture) -> bytes:
    """Return the picture as a file's bytes, or raise InvalidRequestError."""
    try:
        data = _to_bytes(picture)
    except (OSError, ValueError) as error:
        raise _unreadable(f"cannot read the picture: {error}") from error
    if len(data) > MAX_PICTURE_BYTES:
        raise InvalidRequestError(
            f"the picture is over the limit of {MAX_PICTURE_BYTES >> 20} MiB", TOO_LARGE
        )
    return data


def _unreadable(message: str) -> InvalidRequestError:
    return InvalidRequestError(message, "UNREADABLE_PICTURE")


def _is(value: object, module: str, name: str) -> bool:
    # A caller who holds such an object has imported its library; nobody else pays for the import.
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _to_bytes(picture: Any) -> bytes:
    if isinstance(picture, bytes | bytearray | memoryview):
        return bytes(picture)
    if isinstance(picture, str) and (prefix := _DATA_URI.match(picture)):
        return _from_base64(picture[prefix.end() :])
    if isinstance(picture, str | os.PathLike):
        return _from_path(os.fspath(picture))
    if _is(picture, "PIL.Image", "Image"):
        return _from_image(picture)
    if _is(picture, "numpy", "ndarray"):
        return _from_array(picture)
    if isinstance(picture, io.TextIOBase):
        raise _unreadable("the picture's file is open as text; open it with mode 'rb'")
    if hasattr(picture, "read"):
        return _from_file(picture)
    raise _unreadable(
        "a picture is a path, a data URI, bytes, a binary file, a PIL image or a NumPy array; "
        f"got {type(picture).__name__}"
    )


def _from_base64(text: str) -> bytes:
    digits = "".join(text.split()).rstrip("=")
    try:
        return base64.b64decode(digits + "=" * (-len(digits) % 4), b"-_", validate=True)
    except ValueError as error:
        raise _unreadable(f"the picture's data URI is not valid base64: {error}") from None


def _from_path(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_PICTURE_BYTES + 1)
    except OSError as error:
        if len(path) <= _LONGEST_SHOWN:
            raise
        shown = f"{path[:40] + '...' + path[-40:]!r} ({len(path):,} characters)"
        message = f"cannot read the picture: {error.strerror}: {shown}"
        if _BASE64.fullmatch(path):
            message += "; this looks like base64, so pass the decoded bytes: base64.b64decode(text)"
        # The cause would put the whole string in the traceback.
        raise _unreadable(message) from None


def _from_file(file: IO[bytes]) -> bytes:
    # Rewind as Pillow does: a buffer that was just written stands at its end.
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0)
    data = b""
    # An unbuffered pipe or socket returns what it has so far.
    while chunk := file.read(MAX_PICTURE_BYTES + 1 - len(data)):
        data += chunk
    return data


def _from_image(image: "Image") -> bytes:
    from PIL import ImageOps

    upright = ImageOps.exif_transpose(image)
    if upright.mode == "I":
        upright = upright.convert("I;16")
    elif upright.mode == "F":
        raise _unreadable("a PIL image of mode F has no fixed range; convert it to mode L")
    elif upright.mode not in _PNG_MODES:
        upright = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
        # The profile describes the colour space that was just left.
        upright.info.pop("icc_profile", None)
    buffer = io.BytesIO()
    upright.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def _from_array(array: "NDArray[Any]") -> bytes:
    try:
        from PIL import Image
    except ModuleNotFoundError as error:
        raise InvalidRequestError("sending an array needs Pillow: pip install pillow") from error

    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if array.size == 0 or array.ndim < 2 or array.shape[2:] not in {(), (3,), (4,)}:
        raise _unreadable(
            f"an array must have the shape (height, width) or (height, width, 3 or 4); "
            f"got {array.shape}"
        )
    return _from_image(Image.fromarray(_levels(array)))


def _levels(array: "NDArray[Any]") -> "NDArray[Any]":
    if array.dtype == "uint8" or (array.dtype == "uint16" and array.ndim == 2):
        return array
    if array.dtype.kind in "bf" and array.min() >= 0 and array.max() <= 1:
        return cast("NDArray[Any]", (array * 255.0).round().astype("uint8"))
    if array.dtype.kind in "iu" and array.min() >= 0 and array.max() <= 255:
        return array.astype("uint8")
    raise _unreadable(
        "an array must hold integers from 0 to 255, floats from 0 to 1, or uint16 grey levels; "
        f"this {array.dtype} array does not"
    )
