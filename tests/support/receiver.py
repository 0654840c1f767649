"""A receiver of webhooks on loopback."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.posts.append((self.path, dict(self.headers), body))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("location", "/elsewhere")
        if self.path == "/busy":
            self.send_header("retry-after", "600")
        with contextlib.suppress(OSError):
            while self.path == "/slow" and not self.server.ended.wait(0.05):
                self.flush_headers()
                self.wfile.write(b"x")
            self.end_headers()


@contextlib.contextmanager
def receiving(*statuses, tls=None):
    """Answers with `statuses` and then 200. On /slow, its headers never end."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        web.posts, web.statuses, web.ended = [], list(statuses), threading.Event()
        web.url = f"{'https' if tls else 'http'}://127.0.0.1:{web.server_port}"
        if tls:
            web.socket = tls.wrap_socket(web.socket, server_side=True)
        threading.Thread(target=web.serve_forever, args=(0.02,)).start()
        try:
            yield web
        finally:
            web.ended.set()
            web.shutdown()
