"""Generated video, and a real RTSP server that plays it."""

import json
import socket
import threading
import time
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from tests.support.process import Process, free_port, require_program

SIZE = (320, 240)
USER, PASSWORD = "viewer", "p@ss#word"


def scene(face=None, left=100):
    """A grey wall, with an ORL picture before it."""
    image = Image.new("RGB", SIZE, (70, 70, 70))
    if face:
        image.paste(Image.open(face).resize((138, 168)), (left, 36))
    return image


def noisy(image, rng, sigma=3):
    """As a sensor would give it."""
    pixels = np.asarray(image) + rng.normal(0, sigma, (image.height, image.width, 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def write_video(path, images, rate=30, rotation=0, **options):
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", rate, {"threads": "1", **options})
        stream.codec_context.width, stream.codec_context.height = images[0].size
        if rotation:
            stream.set_display_rotation(rotation)
        for image in images:
            file.mux(stream.encode(av.VideoFrame.from_image(image)))
        file.mux(stream.encode())
    return path


class RtspCamera(Process):
    """MediaMTX on loopback, playing `image` with noise, or without it while `frozen`."""

    def __init__(self, folder):
        super().__init__(folder)
        self.program, self.port = require_program("mediamtx"), free_port()
        self.image, self.frozen, self._player = scene(), False, None
        self.url = f"rtsp://{USER}@127.0.0.1:{self.port}/door"
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ]
        settings = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": users,
            "paths": {"door": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(settings))

    def command(self):
        return [self.program, "mediamtx.yml"]

    def ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def start(self):
        super().start()
        self._ended = threading.Event()
        self._player = threading.Thread(target=self._play)
        self._player.start()
        return self

    def stop(self):
        if self._player:
            self._ended.set()
            self._player.join()
        return super().stop()

    def _play(self):
        url, rng = f"rtsp://127.0.0.1:{self.port}/door", np.random.default_rng()
        with av.open(url, "w", "rtsp", container_options={"rtsp_transport": "tcp"}) as output:
            options = {"preset": "ultrafast", "tune": "zerolatency", "g": "5", "qp": "20"}
            stream = output.add_stream("libx264", 5, options | {"threads": "1"})
            stream.codec_context.width, stream.codec_context.height = SIZE
            stream.codec_context.time_base = Fraction(1, 1000)
            began = time.monotonic()
            while not self._ended.wait(0.2):
                frame = av.VideoFrame.from_image(
                    self.image if self.frozen else noisy(self.image, rng)
                )
                frame.pts = round(1000 * (time.monotonic() - began))
                output.mux(stream.encode(frame))
