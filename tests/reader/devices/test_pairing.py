"""`eigengate pair`, with libosdp as a device that has only the default key."""

import stat
import subprocess

import osdp

from tests.support import osdp as devices
from tests.support.server import EIGENGATE, clean_env
from tests.support.waiting import wait_until


def pair(device, line, file, *more):
    options = [f"--{device}", line.port, f"--{device}-key-file", file, *more]
    command = [EIGENGATE, "pair", device, "front", *options]
    return subprocess.Popen(command, env=clean_env(), stderr=subprocess.PIPE, text=True)


def test_a_new_card_reader_gets_a_key_of_its_own(tmp_path):
    line, file = devices.Terminal(), tmp_path / "reader.key"
    with devices.card_reader(line, None, [osdp.LibFlag.InstallMode]) as reader:
        assert pair("card-reader", line, file).communicate()[1] == ""
        (keyset,) = (x for x in reader.commands if isinstance(x, osdp.commands.Keyset))
    assert file.read_text().strip() == keyset.data.hex()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_card_reader_with_another_key_is_named(tmp_path):
    line = devices.Terminal()
    with devices.card_reader(line):
        command = pair("card-reader", line, tmp_path / "reader.key", "--wait", "2")
        assert "install mode" in command.communicate()[1] and command.returncode == 2


def test_a_panel_sets_its_key_once(tmp_path):
    line, file = devices.Terminal(), tmp_path / "panel.key"
    command = pair("panel", line, file)
    wait_until(file.exists, "the command to listen")
    with devices.panel(line, flags=[]):
        assert command.communicate()[1] == ""
    assert file.read_text().strip() == devices.KEY.hex()
    assert "exists already" in pair("panel", line, file).communicate()[1]
    assert file.read_text().strip() == devices.KEY.hex()
