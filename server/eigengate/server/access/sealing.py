"""Rotating the key that seals stored data."""

from eigengate.server.call import Call
from eigengate.server.errors import WrongState
from eigengate.store import sealing
from eigengate.store.records.audit import Kind


def state(call: Call) -> sealing.State:
    with call.services.database.read() as connection:
        return sealing.state(connection)


def rotate(call: Call) -> sealing.State:
    with call.writing() as connection:
        # A key that one of several processes made would be missing in the others.
        if not (new := sealing.rotate(connection, may_make_key=not call.services.database.shared)):
            message = "add a new sealing key after the one in use, for every server and worker"
            raise WrongState("NO_NEW_SEALING_KEY", f"{message}; `openssl rand -hex 32` makes one")
        call.record(connection, Kind.SEALING_KEY_ROTATED, {"sealing_key": new.key_id})
    return new
