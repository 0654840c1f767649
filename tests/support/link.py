"""A network link to a server on loopback, which can be slow or cut."""

import contextlib
import socket
import socketserver
import threading
import time


class Link(socketserver.ThreadingTCPServer):
    """While `is_cut`, connections stay open and nothing arrives, as with a cut cable."""

    daemon_threads = True

    def __init__(self, server, bits_a_second=float("inf")):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.target, self.rate, self.is_cut = server.port, bits_a_second, False
        self.address, self.sent = f"127.0.0.1:{self.server_address[1]}", 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.is_cut = False
        self.shutdown()
        self.server_close()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        with (
            contextlib.suppress(OSError),
            socket.create_connection(("127.0.0.1", self.server.target)) as far,
        ):
            for end in (far, self.request):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._copy, args=(far, self.request), daemon=True).start()
            self._copy(self.request, far)

    def _copy(self, source, sink):
        link = self.server
        with contextlib.suppress(OSError):
            while data := source.recv(4096):
                while link.is_cut:
                    time.sleep(0.05)
                time.sleep(8 * len(data) / link.rate)
                link.sent += len(data) * (source is self.request)
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
