"""A video file, read as fast as it can be."""

from collections.abc import Iterator

import av

from eigengate.client import VideoFrame
from eigengate.reader.errors import ReaderError
from eigengate.reader.video import pictures
from eigengate.reader.video.pace import Pace
from eigengate.reader.video.source import Source


class Recording:
    """An open file. `length` is about how many frames it has, or 0 if it does not say."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._container = source.open()
        self._stream = self._container.streams.video[0]
        self._interval = 1 / float(self._stream.guessed_rate or 25)
        seconds = (self._container.duration or 0) / av.time_base
        self.length = self._stream.frames or round(seconds / self._interval)

    def decoded(self) -> Iterator[tuple[pictures.Frame, int, float]]:
        """Yield the frames to look at, each with its number and its time, and close the file."""
        number, seconds, previous, taken = -1, 0.0, None, -1
        aspect = self._source.aspect_of(self._stream)
        with self._container:
            try:
                for frame, advance in self._decode():
                    now = frame.time
                    if number >= 0:
                        # A bare stream has no times, and those of joined files start again.
                        step = 0 if now is None or previous is None else now - previous
                        seconds += step if step > 0 else advance * self._interval
                    number, previous = number + advance, now
                    if pictures.slot(seconds) > taken:
                        taken = pictures.slot(seconds)
                        yield pictures.Frame(frame, aspect), number, seconds
            except av.FFmpegError as error:
                raise self._source.failure(error) from None
        if number < 0:
            raise ReaderError(f"{self._source.name} holds no video that can be decoded")

    def _decode(self) -> Iterator[tuple[av.VideoFrame, int]]:
        """Yield each decoded frame, and by how many frames it advances the video.

        An unwanted frame that no other depends on is not decoded, but it is counted by its time.
        """
        stream, unwanted = self._stream, set[int]()
        is_timed = self._container.format.name.startswith(("mov,", "matroska,"))
        for packet in self._container.demux(stream):
            stream.codec_context.skip_frame = "DEFAULT"
            if is_timed and packet.pts is not None and not packet.is_discard:
                seconds = float((packet.pts - (stream.start_time or 0)) * packet.time_base)
                if seconds > 0 and pictures.slot(seconds) == pictures.slot(
                    seconds - self._interval
                ):
                    stream.codec_context.skip_frame = "NONREF"
                    unwanted.add(packet.pts)
            for frame in pictures.decode(packet):
                passed = {pts for pts in unwanted if pts <= (frame.pts or 0)}
                unwanted -= passed
                yield frame, 1 + len(passed - {frame.pts})

    def frames(self) -> Iterator[VideoFrame]:
        """Yield what to send: a picture only where something has moved."""
        converter, motion = pictures.Converter(), pictures.Motion()
        for frame, number, seconds in self.decoded():
            moved = motion.moved(converter.thumbnail(frame.decoded))
            yield VideoFrame(Pace().picture(converter, frame) if moved else None, number, seconds)
