"""A whole door, whose cables are cut one by one."""

import contextlib
import json
import time

import numpy as np
import osdp
import pytest

from eigengate.reader.devices.cards import CardFormat
from eigengate.reader.devices.signals import Signal
from tests.reader.test_door import HOLDER, create_door
from tests.support import osdp as devices
from tests.support.link import Link
from tests.support.video import PASSWORD, noisy, scene, write_video
from tests.support.waiting import wait_until

CARD = CardFormat(facility=12).bits("4711")


class Site:
    """A reader, set up by a file, between a camera, a card reader, a panel and a server."""

    def __init__(self, stack, start, server, name, camera, orl, folder):
        self.client, self.camera, self.stack = server.client(), camera, stack
        key, self.link = create_door(self.client, name, orl), stack.enter_context(Link(server))
        self.door, self.lines = self.client.door(name), (devices.Terminal(), devices.Terminal())
        (folder / "osdp.key").write_text(devices.KEY.hex())
        settings = {"door": name, "camera": camera.url, "facility": 12, "card-digits": 5}
        for part, line in zip(("card-reader", "panel"), self.lines, strict=True):
            settings |= {part: line.port, f"{part}-key-file": str(folder / "osdp.key")}
        config = folder / "door.toml"
        config.write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items()))
        camera.image = scene(orl[HOLDER][0])
        words = "reader", "--config", config
        self.reader = start(self.link, key, *words, EIGENGATE_CAMERA_PASSWORD=PASSWORD)
        self.power_card_reader()
        self.reader.wait_for("card_reader_up")
        self.power_panel()
        self.wait_for(camera_up=True, card_reader_up=True, panel_up=True)
        self.reader.wait_for("server_up")

    def power_card_reader(self):
        self.lines[0].flush()
        self.card_reader = self.stack.enter_context(devices.card_reader(self.lines[0]))

    def power_panel(self):
        self.panel = self.stack.enter_context(devices.panel(self.lines[1]))

    def wait_for(self, **state):
        def is_so():
            return all(getattr(self.door.info(), part) == up for part, up in state.items())

        wait_until(is_so, state)

    def cards(self):
        return self.panel.reads.count(CARD)

    def opens_within(self, seconds):
        """The holder tries their card every two seconds."""
        before, end = self.cards(), time.monotonic() + seconds
        while self.cards() == before and time.monotonic() < end:
            self.card_reader.flush_events()
            self.card_reader.submit_event(CARD)
            with contextlib.suppress(TimeoutError):
                wait_until(lambda: self.cards() > before, "", min(2, end - time.monotonic()))
        return self.cards() > before

    def present_offline(self):
        count = len(self.reader.events("offline_attempt"))
        self.card_reader.submit_event(CARD)
        self.reader.wait_for("offline_attempt", count + 1)
        return self.reader.events("offline_attempt")[-1]["passed"]

    def kinds(self):
        return [event.kind for event in self.client.events(door=self.door.name)]

    def has_shown(self, signal):
        return all(command in self.card_reader.commands for command in signal.value)


@pytest.fixture
def site(start, server, gallery_name, camera, orl, tmp_path):
    with contextlib.ExitStack() as stack:
        yield Site(stack, start, server, gallery_name, camera, orl, tmp_path)


def test_each_cut_is_reported_and_the_door_recovers_by_itself(site):
    assert site.opens_within(15)

    site.link.is_cut = True
    assert site.present_offline() is False
    wait_until(lambda: site.has_shown(Signal.OUT_OF_ORDER), "the signal")
    site.wait_for(reader="offline", camera_up=None)
    site.link.is_cut = False
    assert site.opens_within(15)

    site.camera.stop()
    site.wait_for(camera_up=False)
    site.camera.start()
    assert site.opens_within(15)

    site.card_reader.stop()
    site.wait_for(card_reader_up=False)
    site.power_card_reader()
    assert site.opens_within(15)

    site.panel.stop()
    site.wait_for(panel_up=False)
    site.power_panel()
    assert site.opens_within(15)

    site.wait_for(reader="online", camera_up=True, card_reader_up=True, panel_up=True)
    faults = ["reader_offline", "camera_down", "card_reader_down", "panel_down"]
    assert [site.kinds().count(kind) for kind in faults] == [1] * 4
    assert site.kinds().count("offline_attempt") == len(site.reader.events("offline_attempt"))
    assert site.reader.stop() == 0 and site.door.info().reader == "offline"


def test_the_offline_rule_a_lockdown_and_attempts_outlast_a_restart(site):
    def restart_cut_off():
        time.sleep(4.5)  # Two reports.
        site.link.is_cut = True
        site.reader.kill()
        site.panel.stop()
        site.reader.start().wait_for("card_reader_up")
        site.power_panel()
        site.reader.wait_for("panel_up")

    def attempts():
        events = site.client.events(door=site.door.name, kinds="offline_attempt")
        return sorted((event.holder_id, json.loads(event.detail)["passed"]) for event in events)

    site.door.update(offline="pass_cards")
    restart_cut_off()
    assert site.present_offline() is True
    wait_until(site.cards, "the card")
    site.door.update(lockdown=True)
    site.reader.kill()
    site.link.is_cut = False
    site.reader.start()
    wait_until(attempts, "the attempt")

    restart_cut_off()
    site.card_reader.submit_event(osdp.events.KeyPress(data=b"1234"))
    assert site.present_offline() is False
    site.link.is_cut = False
    wait_until(lambda: len(attempts()) > 1, "the attempt")
    assert attempts() == [(HOLDER, False), (HOLDER, True)] and site.panel.reads == []


def test_signals_keys_and_tampering_pass_through(site):
    params = osdp.commands.PermanentLEDParams(on_color=osdp.LEDColor.Blue, on_count=1)
    light, keys = osdp.commands.LED(permanent=params), osdp.events.KeyPress(data=b"1234#")
    tamper = osdp.events.Status(type=osdp.StatusReportType.Local, report=bytes([1, 0]))
    site.panel.submit_command(0, light)
    site.card_reader.submit_event(keys)
    site.card_reader.submit_event(tamper)
    wait_until(lambda: light in site.card_reader.commands, "the light")
    wait_until(lambda: site.panel.reads == [keys, tamper], "the keys and the tamper report")
    site.wait_for(tampered=True)
    assert site.kinds().count("alarm") == 1

    site.camera.image = scene()
    time.sleep(1.5)
    site.card_reader.submit_event(CARD)
    wait_until(lambda: site.has_shown(Signal.DENIED), "the denial")
    assert site.has_shown(Signal.WAIT) and site.has_shown(Signal.LOOK)
    assert (site.reader.printed(1)[0]["reason"], site.cards()) == ("no_face", 0)


def test_a_slow_link_works_and_a_stalled_one_is_named(
    server, client, gallery_name, orl, start, tmp_path
):
    key, line, rng = (
        create_door(client, gallery_name, orl),
        devices.Terminal(),
        np.random.default_rng(0),
    )
    views = [noisy(scene(orl[HOLDER][0], 90 + 3 * at).resize((1280, 960)), rng) for at in range(5)]
    film = write_video(tmp_path / "door.mp4", views * 30, 5, preset="ultrafast")
    with Link(server, 500_000) as link:
        words = "--camera", film, "--card-lines", line.port
        reader = start(link, key, "reader", gallery_name, *words)
        reader.wait_for("server_up")
        line.write(b"04711\n")
        assert reader.printed(1)[0]["reason"] == "allowed"
        link.is_cut = True
        time.sleep(0.3)
        line.write(b"04711\n")
        time.sleep(2.3)
        link.is_cut = False
        assert reader.printed(2)[1]["reason"] == "late_frames"
