import asyncio
import inspect
import io
import threading

import pytest

from eigengate import client as sdk


def surface(kind):
    return {
        name: [(p.name, p.kind, p.default) for p in inspect.signature(method).parameters.values()]
        for name, method in inspect.getmembers(kind, inspect.isfunction)
        if not name.startswith("_")
    }


@pytest.mark.parametrize("name", ["Client", "Gallery", "Door", "EventWatch"])
def test_both_surfaces_are_the_same(name):
    assert surface(getattr(sdk, name)) == surface(getattr(sdk, f"Async{name}")) != {}


def test_the_constructors_are_the_same():
    assert inspect.signature(sdk.Client) == inspect.signature(sdk.AsyncClient)


def test_pictures_are_read_off_the_loop(server, gallery_name, orl):
    readers, stages = set(), []

    class Noted(io.BytesIO):
        def read(self, size):
            readers.add(threading.current_thread())
            return super().read(size)

    picture = Noted(orl["s1"][0].read_bytes())

    async def camera():
        yield picture

    async def note(progress):
        stages.append(progress.stage)

    async def use(client):
        async with client:
            gallery = await client.create_gallery(gallery_name, framing="cropped")
            await gallery.enroll("s1", picture)
            await gallery.enroll("s2", orl["s2"][:2])
            assert (await gallery.train(on_progress=note)).people == 2
            await gallery.identify(picture)
            await gallery.verify("s1", picture)
            await client.compress(picture, rank=2)
            assert [one.index async for one in gallery.identify_stream(camera())] == [0]
            await gallery.wait_for_erasure()

    asyncio.run(use(sdk.AsyncClient(server.address, server.key)))
    assert stages
    assert readers
    assert threading.current_thread() not in readers


def test_a_watch_outlives_a_cancelled_wait(server, gallery_name):
    async def use():
        async with (
            sdk.AsyncClient(server.address, server.key) as client,
            await client.watch_events(gallery=gallery_name) as watch,
        ):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(watch), 0.05)
            await client.create_gallery(gallery_name)
            return await anext(watch)

    assert asyncio.run(use()).kind == "gallery_created"
