"""Where video comes from, and how FFmpeg opens it."""

import errno
import re
import ssl
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

import av
from av.container import InputContainer

from eigengate.reader.errors import ReaderError

OPENING_SECONDS, SILENCE_SECONDS = 10.0, 5.0
# The account ends at the last @, since people type passwords without escaping them.
_URL = re.compile(r"(?P<scheme>\w+)://(?:(?P<account>.*)@)?(?P<host>[^/?#]*)(?P<rest>.*)", re.S)
# FFmpeg would otherwise study a stream for five seconds, and then hand over those old frames.
_PROMPT = {"analyzeduration": "500000"}
_RTSP = _PROMPT | {"rtsp_transport": "tcp", "allowed_media_types": "video"}
# Formats that hold their own video. A playlist, like a redirect, could send FFmpeg to any address.
_HTTP = _PROMPT | {
    "format_whitelist": "mpjpeg,mjpeg,jpeg_pipe,h264,hevc,mpeg,mpegts,flv,matroska,mov,avi",
    "max_redirects": "0",
}


@dataclass(frozen=True)
class Source:
    """A camera or a file. Only `name` may be shown, as `location` can hold a password."""

    name: str
    location: str = field(repr=False)
    is_live: bool = True
    format: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    pixel_aspect: float | None = None
    ca: Path | None = None

    @classmethod
    def parse(cls, text: str, password: str | None = None) -> Self:
        """Read a URL, a webcam's number or device, or a file's path."""
        if url := _URL.fullmatch(text):
            return cls._from_url(url, password)
        if "://" in text or (re.search(":.*@", text) and not Path(text).exists()):
            raise ReaderError("a camera's URL starts with rtsp://, rtsps://, http:// or https://")
        if text.isdecimal() or text.startswith(("webcam:", "/dev/video", "/dev/v4l/")):
            return cls._from_webcam(text.removeprefix("webcam:"))
        return cls(text, f"file:{text}", is_live=False)

    @classmethod
    def _from_url(cls, url: re.Match[str], password: str | None) -> Self:
        scheme = url["scheme"].lower()
        if scheme not in {"rtsp", "rtsps", "http", "https"}:
            raise ReaderError(f"a camera speaks rtsp, rtsps, http or https; got {scheme}")
        if not url["host"]:
            raise ReaderError("the camera's URL names no host")
        user, _, typed = (url["account"] or "").partition(":")
        if password and not user:
            raise ReaderError(f"a camera's password needs a user: {scheme}://USER@{url['host']}/…")
        parts = unquote(user), unquote(typed) or password or ""
        account = ":".join(quote(part, safe="") for part in parts) + "@" if user else ""
        location = f"{scheme}://{account}{url['host']}{url['rest']}"
        # Some cameras take their password in the path or the query, so the name has neither.
        name = f"{scheme}://{url['host']}"
        if scheme.startswith("rtsp"):
            return cls(name, location, format="rtsp", options=_RTSP)
        return cls(name, location, options=_HTTP)

    @classmethod
    def _from_webcam(cls, device: str) -> Self:
        name = f"webcam {device}"
        if sys.platform == "darwin":
            return cls(name, device, format="avfoundation", options={"framerate": "30"})
        if sys.platform == "win32":
            return cls(name, f"video={device}", format="dshow")
        return cls(name, f"/dev/video{device}" if device.isdecimal() else device, format="v4l2")

    @property
    def _is_secure(self) -> bool:
        return self.location.startswith(("rtsps:", "https:"))

    def open(self) -> InputContainer:
        """Return the container, which has a video stream."""
        timeout = (OPENING_SECONDS, SILENCE_SECONDS) if self.is_live else None
        # FFmpeg's own library looks for authorities where it was built, and finds none.
        ca = self.ca or ssl.get_default_verify_paths().cafile
        trust = {"tls_verify": "1", "ca_file": str(ca or "")} if self._is_secure else {}
        try:
            container = av.open(
                self.location,
                format=self.format,
                container_options=self.options
                | {name: value for name, value in trust.items() if value},
                timeout=timeout,
            )
        except (av.FFmpegError, OSError, ValueError) as error:
            raise self.failure(error) from None
        if not container.streams.video or container.streams.video[0].codec_context is None:
            container.close()
            raise ReaderError(f"{self.name} holds no video that can be decoded")
        return container

    def aspect_of(self, stream: av.VideoStream) -> float:
        """Return how many times as wide as high a stream's pixels are. No camera's are beyond 4."""
        declared = float(
            stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1
        )
        return self.pixel_aspect or (declared if 1 / 4 <= declared <= 4 else 1)

    def failure(self, error: Exception) -> ReaderError:
        """Return FFmpeg's error without the URL that its text quotes."""
        if isinstance(error, av.ExitError):
            return ReaderError(f"{self.name} is silent")
        cause = getattr(error, "strerror", None) or type(error).__name__
        number = getattr(error, "errno", None)
        if self.options is _HTTP and number == errno.EINVAL:
            cause = "it sends a playlist or a page; name the video's own URL"
        if self._is_secure and number == errno.EIO:
            cause = "TLS failed; its certificate must name that host, and --camera-ca its authority"
        return ReaderError(f"cannot read {self.name}: {cause}")
