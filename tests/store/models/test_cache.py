import threading

import pytest

from eigengate.store.errors import StoreError
from eigengate.store.models.blob import Blob
from eigengate.store.models.cache import Cache, Entry
from eigengate.store.sealing_keys import KeySource, Sealer
from tests.support.waiting import wait_until


@pytest.mark.parametrize("call", ["ring", "listen"])
def test_a_user_without_channels_keeps_the_cache(redis_server, caplog, call):
    with redis_server.client() as admin:
        admin.execute_command("ACL SETUSER plain on >secret ~* resetchannels +@all")
    cache, stop = Cache(redis_server.url.replace("//", "//plain:secret@")), threading.Event()
    arguments = (lambda: None, stop) if call == "listen" else ()
    (thread := threading.Thread(target=getattr(cache, call), args=arguments)).start()
    try:
        wait_until(lambda: caplog.messages, "the refusal")
        cache.ring()
        blob = Blob(b"model")
        sealer = Sealer(KeySource.named())
        entry = Entry("g", blob.digest, sealer.ids()[0])
        cache.put(entry, sealer, blob.chunks())
        assert cache.get(entry, sealer).data == b"model"
        assert cache.delete(cache.models()[entry])
        assert caplog.messages == ["redis channel refused"]
    finally:
        stop.set()
        thread.join()
        cache.close()


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("colour=red", "unknown parameter 'colour'"),
        ("ssl_cert_reqs=none", "unknown parameter 'ssl_cert_reqs'"),
        ("socket_timeout=soon", "socket_timeout"),
        ("decode_responses=true", "decode_responses"),
    ],
)
def test_a_bad_parameter_is_refused_at_once(redis_server, query, cause):
    with pytest.raises(StoreError, match=cause):
        Cache(f"{redis_server.url}?{query}")
