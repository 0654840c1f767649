"""A stand-in for Hugging Face on this machine."""

import contextlib
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hub(ThreadingHTTPServer):
    """Serves `files` by name from any repository, and answers `refusal` for the rest."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.asked = {}, []
        self.refusal = 403
        self.announced_size = None
        self.env = {"HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}/", "no_proxy": "127.0.0.1"}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append((self.path, self.headers))
        name = self.path.rpartition("/")[2]
        if (body := self.server.files.get(name)) is None:
            self.send_error(self.server.refusal)
            return b""
        if "/resolve/main/" in self.path:
            self.send_response(302)
            self.send_header("Location", f"/blobs/{name}")
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(self.server.announced_size or len(body)))
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.end_headers()
        return body

    def do_GET(self):
        with contextlib.suppress(ConnectionError):
            self.wfile.write(self.do_HEAD())

    def log_message(self, *args):
        pass
