import asyncio
import inspect
import threading
from collections.abc import AsyncIterator

import pytest

from eigengate import client as sdk


class Blocking:
    """Drives an async object from a test, so that one test covers both clients."""

    def __init__(self, target, loop):
        self._target, self._loop = target, loop

    def _run(self, function, *args, **options):
        async def call():
            result = function(*args, **options)
            return await result if inspect.isawaitable(result) else result

        result = asyncio.run_coroutine_threadsafe(call(), self._loop).result(60)
        handle = isinstance(result, sdk.AsyncGallery | sdk.AsyncDoor | AsyncIterator)
        return Blocking(result, self._loop) if handle else result

    def __getattr__(self, name):
        value = getattr(self._target, name)
        return (lambda *a, **k: self._run(value, *a, **k)) if callable(value) else value

    def __iter__(self):
        return self

    def __next__(self):
        try:
            return self._run(anext, self._target)
        except StopAsyncIteration:
            raise StopIteration from None


@pytest.fixture(params=["sync", "async"])
def connect(request):
    """Makes clients of each kind in turn, from `Client`'s arguments."""
    loop, clients = asyncio.new_event_loop(), []
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    def make(*args, **options):
        if request.param == "sync":
            clients.append(sdk.Client(*args, **options))
        else:
            clients.append(Blocking(sdk.AsyncClient(*args, **options), loop))
        return clients[-1]

    yield make
    for client in clients:
        client.close()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()


@pytest.fixture
def either(connect, server):
    return connect(server.address, server.key)


@pytest.fixture
def team(either, gallery_name, orl):
    gallery = either.create_gallery(gallery_name, framing="cropped", features="pixels")
    for person in ("s1", "s2", "s3"):
        gallery.enroll(person, orl[person][:3])
    return gallery
