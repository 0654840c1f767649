import ssl
import subprocess
import urllib.request

import pytest
import trustme

from eigengate.client import Client, Tls, UnavailableError
from tests.support.server import EIGENGATE, clean_env


@pytest.fixture
def pem(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca")
    for name, issuer in (("server", authority), ("client", authority), ("rogue", trustme.CA())):
        issued = issuer.issue_cert("127.0.0.1")
        issued.cert_chain_pems[0].write_to_path(tmp_path / name)
        issued.private_key_pem.write_to_path(tmp_path / f"{name}.key")
    return tmp_path


def answers(server, tls):
    with Client(server.address, server.key, tls=tls, retry_for=0) as client:
        try:
            return list(client.galleries()) == []
        except UnavailableError:
            return False


def ready(server, context):
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    )
    return opener.open(f"https://127.0.0.1:{server.http_port}/readyz", timeout=20).status == 200


def test_tls_covers_both_ports(start_server, pem):
    server = start_server("--tls-cert", pem / "server", "--tls-key", pem / "server.key")
    assert answers(server, Tls(ca=pem / "ca"))
    assert not answers(server, False) and not answers(server, True)
    assert ready(server, ssl.create_default_context(cafile=pem / "ca"))


def test_mutual_tls_needs_a_certificate_from_the_ca(start_server, pem):
    own = "--tls-cert", pem / "server", "--tls-key", pem / "server.key"
    server = start_server(*own, "--tls-client-ca", pem / "ca")
    assert answers(server, Tls(pem / "ca", pem / "client", pem / "client.key"))
    assert not answers(server, Tls(pem / "ca"))
    assert not answers(server, Tls(pem / "ca", pem / "rogue", pem / "rogue.key"))
    context = ssl.create_default_context(cafile=pem / "ca")
    with pytest.raises(OSError):
        ready(server, context)
    context.load_cert_chain(pem / "client", pem / "client.key")
    assert ready(server, context)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "0.0.0.0"], "--allow-plaintext"),
        (["--tls-cert", "server"], "both --tls-cert and --tls-key"),
        (["--tls-cert", "server", "--tls-key", "client.key"], "cannot use the TLS files"),
    ],
)
def test_an_unsafe_or_broken_set_up_does_not_start(pem, options, cause):
    command = [EIGENGATE, "serve", "--port", "0", "--http-port", "0", *options]
    done = subprocess.run(command, cwd=pem, env=clean_env(), capture_output=True, timeout=60)
    assert done.returncode == 1 and cause in done.stderr.decode()
