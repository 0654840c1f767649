import contextlib
import io
import ssl
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import numpy as np
import pytest
import trustme
from PIL import Image

from eigengate.reader.errors import ReaderError
from eigengate.reader.video.camera import Camera, Lag
from eigengate.reader.video.freshness import Freshness
from eigengate.reader.video.pictures import Converter
from eigengate.reader.video.recording import Recording
from eigengate.reader.video.source import Source
from tests.support.video import PASSWORD, noisy, scene, write_video
from tests.support.waiting import wait_until


def sent(path):
    return list(Recording(Source.parse(str(path))).frames())


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "h264"])
def test_ten_frames_a_second_keep_their_true_numbers(tmp_path, suffix):
    images = [Image.new("RGB", (64, 48), (4 * at,) * 3) for at in range(60)]
    file = write_video(tmp_path / f"fade.{suffix}", images, **{"qp": "5", "b_strategy": "0"})
    frames = list(Recording(Source.parse(str(file))).decoded())
    assert 19 <= len(frames) <= 24
    for frame, number, _ in frames:
        assert round(frame.decoded.to_image().getpixel((9, 9))[0] / 4) == number


def test_a_still_scene_with_noise_is_sent_once(tmp_path):
    rng = np.random.default_rng(0)
    frames = sent(write_video(tmp_path / "still.mp4", [noisy(scene(), rng) for _ in range(30)]))
    assert [frame.picture is not None for frame in frames] == [True] + [False] * 9


def test_a_picture_is_turned_upright(tmp_path):
    image = Image.new("RGB", (1600, 400))
    image.paste("red", (800, 0, 1600, 400))
    (frame,) = sent(write_video(tmp_path / "turned.mp4", [image], rotation=90))
    upright = Image.open(io.BytesIO(frame.picture))
    assert upright.size == (400, 1600)
    assert upright.getpixel((160, 100)) == pytest.approx((255, 0, 0), abs=8)


@pytest.mark.parametrize(
    ("options", "given", "size"),
    [({"x264-params": "sar=2/1"}, None, (640, 240)), ({}, 0.5, (320, 480)), ({}, None, (320, 240))],
)
def test_pixels_are_made_square(tmp_path, options, given, size):
    file = write_video(tmp_path / "narrow.h264", [scene()], **options)
    (frame,) = Recording(replace(Source.parse(str(file)), pixel_aspect=given)).frames()
    assert Image.open(io.BytesIO(frame.picture)).size == size


@contextlib.contextmanager
def web_camera(pages, certificate=None):
    """Serves paths' (status, headers, body). Yields its port, and the paths that were asked for."""
    asked = []

    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            status, headers, body = pages[self.path]
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as web:
        if certificate:
            certificate.configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
            web.socket = context.wrap_socket(web.socket, server_side=True)
        threading.Thread(target=web.serve_forever, args=(0.05,)).start()
        try:
            yield web.server_port, asked
        finally:
            web.shutdown()


def test_a_secure_camera_is_trusted_by_the_machines_authorities_or_its_own(tmp_path, monkeypatch):
    authority, video = trustme.CA(), write_video(tmp_path / "door.ts", [scene()] * 30).read_bytes()
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    with web_camera({"/": (200, {}, video)}, authority.issue_cert("localhost")) as (port, _):
        source = Source.parse(f"https://localhost:{port}/")
        with pytest.raises(ReaderError, match="--camera-ca"):
            source.open()
        replace(source, ca=ca).open().close()
        monkeypatch.setenv("SSL_CERT_FILE", str(ca))
        source.open().close()


def test_a_camera_cannot_send_the_reader_elsewhere(tmp_path):
    video = write_video(tmp_path / "door.ts", [scene()] * 3).read_bytes()
    with web_camera({"/other.ts": (200, {}, video)}) as (elsewhere, asked):
        url = f"http://127.0.0.1:{elsewhere}/other.ts"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"
        pages = {"/a.m3u8": (200, {}, playlist.encode()), "/b": (302, {"Location": url}, b"")}
        with web_camera(pages) as (port, _):
            for path in pages:
                with pytest.raises(ReaderError):
                    Source.parse(f"http://127.0.0.1:{port}{path}").open()
        assert asked == []


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_still_scene_is_not_frozen_though_the_encoder_repeats_it(tmp_path, orl, is_frozen):
    rng, image = np.random.default_rng(0), scene(orl["s1"][0]).resize((160, 120))
    images = [image if is_frozen else noisy(image, rng, 1) for _ in range(100)]
    file = write_video(tmp_path / "scene.mp4", images, 5, g="30", qp="32", tune="zerolatency")
    freshness, converter, found, pixels = Freshness(), Converter(), [], []
    with av.open(file) as video:
        for frame in video.decode(video=0):
            pixels.append((thumbnail := converter.thumbnail(frame)).tobytes())
            fresh = freshness.is_fresh(thumbnail, frame.key_frame, frame.time)
            found.append((fresh, freshness.is_frozen(frame.time)))
    assert pixels[-1] == pixels[-2]
    assert any(frozen for _, frozen in found) == is_frozen
    assert any(fresh for fresh, _ in found[30:]) != is_frozen


def test_a_backlog_is_lag_but_a_slow_clock_is_not():
    lag = Lag()
    assert max(lag.of(0.999 * now, 500 + now) for now in range(9000)) < 0.01
    assert lag.of(0.999 * 9000, 500 + 9005) > 4


@pytest.mark.parametrize(
    "url", ["rtsp://me:hun@t/er2@cam:554/a", "http://cam:554/v?pwd=er2", "rtsp://me@cam:554/a"]
)
def test_a_password_is_not_shown(url):
    source = Source.parse(url, "er2" if "me@" in url else None)
    assert source.name.endswith("://cam:554")
    assert "er2" in source.location
    assert "er2" not in repr(source)


def test_a_file_that_is_no_video_is_named(tmp_path):
    (tmp_path / "notes.mp4").write_text("notes")
    with pytest.raises(ReaderError, match=r"cannot read .*notes\.mp4: Invalid data"):
        sent(tmp_path / "notes.mp4")


def test_an_mjpeg_camera_that_falls_silent_is_connected_again():
    rng, changes, done = np.random.default_rng(0), [], threading.Event()

    class Stream(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            while len(changes) % 2 == 0:
                noisy(scene(), rng).save(file := io.BytesIO(), "JPEG")
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {file.tell()}"
                self.wfile.write(f"{head}\r\n\r\n".encode() + file.getvalue() + b"\r\n")
                time.sleep(0.1)
            done.wait()

    with ThreadingHTTPServer(("127.0.0.1", 0), Stream) as web:
        threading.Thread(target=web.serve_forever).start()
        source = Source.parse(f"http://127.0.0.1:{web.server_port}/video")
        try:
            with Camera(source, changes.append):
                wait_until(lambda: len(changes) >= 3, "the camera to come back")
                done.set()
        finally:
            done.set()
            web.shutdown()
    assert changes[:3] == [True, False, True]


def test_no_thread_is_left_inside_ffmpeg_when_a_camera_is_closed(camera):
    before = set(threading.enumerate())
    with Camera(Source.parse(camera.url, PASSWORD)) as opened:
        assert opened.newest(-1, 30)
        (reading,) = (x for x in set(threading.enumerate()) - before if x.name == "camera")
    assert not reading.is_alive()


def test_a_file_whose_metadata_is_not_utf8_is_read(tmp_path):
    path = write_video(tmp_path / "door.mp4", [scene()] * 3)
    data = path.read_bytes()
    assert b"VideoHandler" in data
    path.write_bytes(data.replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert sent(path)[0].picture
