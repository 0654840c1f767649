"""`eigengate watch`."""

from typing import TYPE_CHECKING

from eigengate.cli import logs, options, output
from eigengate.cli.camera import CameraOptions, reader_errors, stop_on_signals
from eigengate.cli.session import connect

if TYPE_CHECKING:
    from eigengate.client import Tracking


@options.grouped
def watch(gallery: options.GalleryName, *, video: CameraOptions, link: options.Link) -> None:
    """Print one line for each person who passes a camera, or through a video file."""
    from eigengate.reader.video.camera import Camera
    from eigengate.reader.video.following import follow
    from eigengate.reader.video.pace import Pace
    from eigengate.reader.video.recording import Recording

    with connect(link) as client, reader_errors():
        source, track = video.source(), client.gallery(gallery).track
        if source.is_live:
            logs.configure("info")
            with Camera(source) as camera:
                stop_on_signals(camera.stop)
                for _, answer in follow(camera, track, Pace()):
                    _print(answer, link.json)
            return
        recording = Recording(source)
        with output.progress() as advance:
            for answer in track(recording.frames()):
                _print(answer, link.json)
                if answer.frame is not None and recording.length:
                    advance(source.name, answer.frame / recording.length)


def _print(answer: "Tracking", as_json: bool) -> None:
    if answer.failure:
        output.say(f"skipped frame {answer.frame}: {answer.failure.message}", err=True)
    for passage in answer.passages:
        if as_json:
            output.print_json(passage, indent=None)
        else:
            who = passage.verdict if passage.person_id is None else f"match: {passage.person_id}"
            output.say(f"{who} (frames {passage.first_frame} to {passage.last_frame})")
