"""`eigengate backup` and `restore`, as an operator runs them."""

import subprocess

import pyrage
import pytest
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.faces import THESIS, enroll_all, nearest, split
from tests.support.server import EIGENGATE, clean_env

PASSPHRASE = "seven words that nobody else would think"


def run(*words, status=0, passphrase=PASSPHRASE, **variables):
    env = clean_env(EIGENGATE_BACKUP_PASSPHRASE=passphrase, **variables)
    done = subprocess.run([EIGENGATE, *words], env=env, capture_output=True, text=True, input="")
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def test_a_gallery_moves_to_postgresql_and_back(start_server, postgres_url, orl, tmp_path):
    known, probes = split(orl, 3)
    first = start_server()
    with first.client() as client:
        gallery = client.create_gallery("staff", **THESIS)
        enroll_all(gallery, known)
        model = gallery.train()

    there, back = tmp_path / "there.backup", tmp_path / "back.backup"
    assert "1 gallery, 3 people, 15 faces" in run("backup", there, "--data", first.data)
    assert there.stat().st_mode & 0o777 == 0o600
    assert "15 faces" in run("restore", there, "--database", postgres_url)
    assert "empty database" in run("restore", there, "--database", postgres_url, status=3)
    assert str(first.data) in run("restore", there, "--data", first.data, status=5)
    with start_server("--database", postgres_url).client() as client:
        client.gallery("staff").create_person("newcomer")
    assert postgres_url not in run("backup", back, "--database", postgres_url)
    run("restore", back, "--data", tmp_path / "data")

    with start_server(data=tmp_path / "data").client() as client:
        gallery = client.gallery("staff")
        assert (gallery.info().people, gallery.info().model) == (4, model)
        assert [nearest(gallery, files[0]) for files in probes.values()] == list(probes)


def test_mistakes_cost_no_file(server, tmp_path):
    file = tmp_path / "precious"
    file.write_text("precious")
    assert "--force" in run("backup", file, "--data", server.data, status=2)
    assert "holds no database" in run("backup", file, "-f", "--data", tmp_path / "no", status=2)
    assert "no Eigengate backup" in run("restore", file, "--data", tmp_path / "new", status=2)
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "precious")

    live = server.data / "eigengate.db"
    assert "own files" in run("backup", live, "--force", "--data", server.data, status=2)
    again = "backup", file, "--force", "--data", server.data
    assert "--clear" in run(*again, passphrase="", status=2)
    assert "12 characters" in run(*again, passphrase="short", status=2)
    assert "public key" in run(*again, "--to", "age1nonsense", status=2)
    assert file.read_text() == "precious"
    run(*again, "--clear")
    assert file.read_bytes().startswith(b"\x1f\x8b")


def key_pair(kind):
    if kind == "age":
        identity = pyrage.x25519.Identity.generate()
        return f"# made for a test\r\n{identity}\r\n", str(identity.to_public())
    key = Ed25519PrivateKey.generate()
    private = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.OpenSSH, pem.NoEncryption())
    public = key.public_key().public_bytes(pem.Encoding.OpenSSH, pem.PublicFormat.OpenSSH)
    return private.decode(), public.decode()


@pytest.mark.parametrize("kind", ["passphrase", "age", "ssh"])
def test_a_backup_restores_with_its_own_secret_alone(start_server, orl, tmp_path, kind):
    first, file, data = start_server(), tmp_path / "backup", tmp_path / "data"
    with first.client() as client:
        gallery = client.create_gallery("staff", **THESIS)
        enroll_all(gallery, split(orl, 3)[0])
        picture = gallery.face_image(1)
    locking, opening, wrong = [], [], []
    if kind != "passphrase":
        (private, public), (other, _) = key_pair(kind), key_pair(kind)
        (tmp_path / "private").write_text(private)
        (tmp_path / "other").write_text(other)
        locking = ["--to", public]
        opening, wrong = (["--identity", tmp_path / name] for name in ("private", "other"))
    lost = {"EIGENGATE_SEALING_KEY": ""}
    assert "does not exist" in run("backup", file, "--data", first.data, *locking, status=5, **lost)
    assert not file.exists()
    run("backup", file, "--data", first.data, *locking)
    whole = file.read_bytes()
    assert whole.startswith(b"age-encryption.org/v1")

    restore = "restore", file, "--data", data
    assert "does not open" in run(*restore, *wrong, passphrase="another", status=2)
    for damaged in (whole[:-1], whole[:-99] + bytes(99)):
        file.write_bytes(damaged)
        assert "damaged" in run(*restore, *opening, status=2)
    assert not data.exists()
    file.write_bytes(whole)
    run(*restore, *opening, **lost)
    assert not any(picture[999:1031] in one.read_bytes() for one in data.iterdir())
    with start_server(data=data, env=lost).client() as client:
        assert client.gallery("staff").face_image(1) == picture
        assert [event.kind for event in client.events(kinds="restored")] == ["restored"]
