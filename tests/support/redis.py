"""A real redis-server."""

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.process import Process, free_port, require_program


class RedisProcess(Process):
    """Listens on loopback and saves nothing, so a restart empties it."""

    def __init__(self, folder):
        super().__init__(folder)
        self.program = require_program("redis-server")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def ready(self):
        try:
            with self.client() as client:
                return client.ping()
        except redis.ConnectionError:
            return False

    def client(self):
        return redis.Redis.from_url(self.url, socket_timeout=30, retry=Retry(NoBackoff(), 0))
