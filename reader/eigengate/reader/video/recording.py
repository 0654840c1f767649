"""A video file, read as fast as it can be."""

from collections.abc import Iterator

import av

from eigengate.client import VideoFrame
from eigengate.reader.errors import ReaderError
from eigengate.reader.video import pictures
from eigengate.reader.video.source import Source


class Recording:
    """An open file. `length` is about how many frames it has, or 0 if it does not say."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._container = source.open()
        self._stream = self._container.streams.video[0]
        self._rate = float(self._stream.guessed_rate or 25)
        seconds = (self._container.duration or 0) / av.time_base
        self.length = self._stream.frames or round(seconds * self._rate)

    def decoded(self) -> Iterator[tuple[av.VideoFrame, int, float]]:
        """Yield the frames to look at, each with its number and its time, and close the file."""
        number, seconds, previous, taken = -1, 0.0, None, -1
        with self._container:
            try:
                for packet in self._container.demux(self._stream):
                    for frame in pictures.decode(packet):
                        number += 1
                        now = None if frame.pts is None else frame.time
                        if number:
                            # A bare stream has no times, and those of joined files start again.
                            step = 0 if now is None or previous is None else now - previous
                            seconds += step if step > 0 else 1 / self._rate
                        previous = now
                        if pictures.slot(seconds) > taken:
                            taken = pictures.slot(seconds)
                            yield frame, number, seconds
            except av.FFmpegError as error:
                raise self._source.failure(error) from None
        if number < 0:
            raise ReaderError(f"{self._source.name} holds no video that can be decoded")

    def frames(self) -> Iterator[VideoFrame]:
        """Yield what to send: a picture only where something has moved."""
        converter, motion = pictures.Converter(), pictures.Motion()
        for frame, number, seconds in self.decoded():
            moved = motion.moved(converter.thumbnail(frame))
            yield VideoFrame(converter.jpeg(frame) if moved else None, number, seconds)
