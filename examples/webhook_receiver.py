"""Receives Eigengate's webhooks on loopback, checks their signatures and prints each event once.

pip install standardwebhooks
WEBHOOK_SECRET=whsec_... python webhook_receiver.py 9000
"""

import json
import os
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

MAX_BYTES = 1 << 20
webhook = Webhook(os.environ["WEBHOOK_SECRET"])
# An event can arrive twice. A real receiver keeps these ids with the results of its work.
handled: set[str] = set()


class Handler(BaseHTTPRequestHandler):
    timeout = 10

    def do_POST(self) -> None:
        length = self.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > MAX_BYTES:
            self.send_error(HTTPStatus.BAD_REQUEST)
            return
        try:
            message = webhook.verify(self.rfile.read(int(length)), dict(self.headers))
        except WebhookVerificationError:
            self.send_error(HTTPStatus.UNAUTHORIZED)
            return
        if self.headers["webhook-id"] not in handled:
            print(json.dumps(message["data"]), flush=True)
            handled.add(self.headers["webhook-id"])
        self.send_response(HTTPStatus.NO_CONTENT)
        self.end_headers()


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler) as server:
        print(f"Listening on port {server.server_port}", file=sys.stderr, flush=True)
        server.serve_forever()
