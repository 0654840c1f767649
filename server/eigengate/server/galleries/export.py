"""ExportPerson: all that is stored about one person, and nothing about another."""

import io
import json
import zipfile
from datetime import UTC, datetime

from eigengate.server.call import Call
from eigengate.store.records import audit, faces, invitations, people
from eigengate.store.records.audit import Event, Kind

_READINGS = Kind.FACES_VIEWED, Kind.EVENTS_EXPORTED, Kind.MODEL_DRAWN, Kind.PERSON_EXPORTED
_OF_INVITATION = "id", "state", "created_at", "answered_at", "consent_text"


def archive(call: Call, name: str, person_id: str) -> bytes:
    with call.changing(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
        call.record(connection, Kind.PERSON_EXPORTED, gallery=gallery.name, person_key=person.key)
    with call.services.database.read() as connection:
        events = audit.of_person(connection, person.key, gallery.name, person.created_at)
        invited = invitations.of_person(connection, person.key)
        held = [crop for one in invited for crop in invitations.crops(connection, one)]
        stored = [
            faces.get(connection, gallery, x) for x in faces.digests(connection, person).values()
        ]
    details = {
        "gallery": gallery.name,
        "person_id": person.person_id,
        "created": person.created_at,
        **person.details.fields(),
        **person.imported.columns(),
    }
    listed = [
        {"file": f"faces/{face.id}.png", "added": _plain(face.created_at), "adopted": face.adopted}
        for face in stored
    ]
    documents = {
        "person.json": {**{key: _plain(x) for key, x in details.items()}, "faces": listed},
        "events.json": [_own(event, person.key) for event in events],
        "readers.json": [_reader(event) for event in events if event.kind in _READINGS],
        "invitations.json": [
            {name: _plain(getattr(one, name)) for name in _OF_INVITATION} for one in invited
        ],
    }
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as packed:
        for file, document in documents.items():
            text = json.dumps(document, indent=2, ensure_ascii=False)
            packed.writestr(file, text, zipfile.ZIP_DEFLATED)
        for face_id, crop in faces.crops(call.services.database, [face.id for face in stored]):
            packed.writestr(f"faces/{face_id}.png", crop)
        for number, crop in enumerate(held, 1):
            packed.writestr(f"awaiting-approval/{number}.png", crop)
    return out.getvalue()


def _reader(event: Event) -> dict[str, object]:
    who = {"operator": event.operator, "key_id": event.key_id, "key_name": event.key_name}
    return {"time": _plain(event.time), "kind": event.kind, **who}


def _plain(value: object) -> object:
    """Every float among a person's details is a time."""
    if isinstance(value, float):
        return datetime.fromtimestamp(value, UTC).isoformat(timespec="seconds")
    return value


def _own(event: Event, key: int) -> dict[str, object]:
    """Without whoever used this person's card, or whose card they used."""
    fields = audit.fields(event)
    for whose in ("person", "holder"):
        if fields[f"{whose}_number"] != key:
            fields[f"{whose}_id"] = fields[f"{whose}_number"] = None
    return fields
