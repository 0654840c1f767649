"""Each feature, as every interface calls it."""

import itertools
from base64 import b64encode

from eigengate.client import DoorHealth


def features_of(client, gallery, person, file, listed):
    """For each: what it needs first, then its request, its SDK call and its command line, or None.

    It adds `listed` people with no faces to the gallery, and lets a fifth of them in by card.
    """
    name, numbers, picture = gallery.name, itertools.count(), file.read_bytes()
    gallery.update_person(person, card="1")
    door = client.create_door(name, gallery=name, everyone=True, liveness="off")
    rules = {"everyone": True, "card_failures": 999, "liveness": "required"}
    live = client.create_door(f"{name}-live", gallery=name, **rules)
    spare = client.create_door(f"{name}-spare", gallery=name, liveness="off")
    paths = [f"Person {number} - p{number}.jpg" for number in range(listed)]
    face_ids = [face.face_id for face in gallery.faces(person)]
    roster = file.with_name("roster.csv")
    rows = "".join(
        f"p{number},Person {number},c{number},group {number % 7}\n" for number in range(listed)
    )
    roster.write_text(f"person_id,display_name,card,groups\n{rows}")
    listing = [{"person_id": f"p{n}", "card": f"c{n}", "card_only": True} for n in range(listed)]
    gallery.import_people(listing)
    for number in range(listed // 5):
        door.decide([], card=f"c{number}")
    image = b64encode(picture).decode()
    own = {"gallery": name}
    # A door looks at equal frames only once.
    frames = [picture + bytes(padding) for padding in range(3)]
    files = [file.with_name(f"frame{number}") for number in range(3)]
    for path, frame in zip(files, frames, strict=True):
        path.write_bytes(frame)

    def new():
        return f"new{next(numbers)}"

    def doomed():
        return gallery.create_person(new()).person_id

    def enrolled():
        who = new()
        gallery.enroll(who, picture, force=True)
        return who

    def pair():
        """The first has a face for the merge to move."""
        return enrolled(), doomed()

    return {
        "Identify": (
            str,
            lambda _: {**own, "image": image},
            lambda _: gallery.identify(picture),
            lambda _: ["identify", name, file],
        ),
        "Verify": (
            str,
            lambda _: {**own, "personId": person, "image": image},
            lambda _: gallery.verify(person, picture),
            lambda _: ["verify", name, person, file],
        ),
        "Compare": (
            str,
            lambda _: {"first": image, "second": image},
            lambda _: client.compare(picture, picture),
            lambda _: ["compare", file, file],
        ),
        "Detect": (
            str,
            lambda _: {"image": image},
            lambda _: client.detect(picture),
            lambda _: ["detect", file],
        ),
        "Decide": (
            str,
            lambda _: {"door": name, "card": "1", "frames": [image]},
            lambda _: door.decide(picture, card="1"),
            lambda _: ["decide", name, file, "--card", "1"],
        ),
        "Decide, three frames and liveness": (
            str,
            lambda _: {
                "door": live.name,
                "card": "1",
                "frames": [b64encode(x).decode() for x in frames],
            },
            lambda _: live.decide(frames, card="1"),
            lambda _: ["decide", live.name, *files, "--card", "1"],
        ),
        "TryDoor": (str, lambda _: {"door": live.name, "card": "1", "frames": [image]}, None, None),
        "Convert": (str, lambda _: {"image": image}, None, None),
        "Compress": (
            str,
            lambda _: {"image": image, "psnr": 32},
            lambda _: client.compress(picture, psnr=32),
            lambda _: ["compress", file, "--psnr", "32", "--force"],
        ),
        "Train": (str, lambda _: own, lambda _: gallery.train(), lambda _: ["train", name]),
        "ListPeople": (
            str,
            lambda _: {**own, "pageSize": 1000},
            lambda _: list(gallery.people()),
            lambda _: ["people", name, "--json"],
        ),
        "ListPeople, a search": (
            str,
            lambda _: {**own, "search": person, "pageSize": 1000},
            lambda _: list(gallery.people(search=person)),
            lambda _: ["people", name, "--search", person, "--json"],
        ),
        "ListGroups": (str, lambda _: own, None, None),
        "UpdatePerson, with a version": (
            lambda: gallery.person(person).version,
            lambda version: {
                **own,
                "personId": person,
                "details": {"card": "1"},
                "version": version,
            },
            lambda version: gallery.update_person(person, card="1", version=version),
            lambda _: ["people", "update", name, person, "--card", "1"],
        ),
        "ReadRoster": (
            str,
            lambda _: {**own, "file": b64encode(roster.read_bytes()).decode()},
            None,
            lambda _: ["people", "import", name, roster, "--dry-run"],
        ),
        "BlockCard": (
            lambda: gallery.add_card(doomed(), new()).card,
            lambda card: {**own, "card": card},
            gallery.block_card,
            lambda card: ["people", "block-card", name, card],
        ),
        "ListAdmitted": (
            str,
            lambda _: {"door": name, "pageSize": 1000},
            lambda _: list(door.admitted()),
            lambda _: ["doors", "who", name, "--json"],
        ),
        "ListPeople, by name": (
            str,
            lambda _: {**own, "byName": True, "pageSize": 1000},
            None,
            None,
        ),
        "ListNeeds": (str, lambda _: {**own, "pageSize": 1000}, None, None),
        "MatchPhotos": (str, lambda _: {**own, "paths": paths}, None, None),
        "ListIncidents": (str, lambda _: {}, None, None),
        "ListRefused": (str, lambda _: {"filter": own}, None, None),
        "ListEvents, by card and time of day": (
            str,
            lambda _: {"filter": {**own, "card": "c1", "dayTimes": {"start": "00:01"}}},
            None,
            None,
        ),
        "GetFaces": (
            str,
            lambda _: {**own, "faceIds": face_ids},
            lambda _: gallery.face_images(face_ids),
            None,
        ),
        "AddCard": (
            doomed,
            lambda who: {**own, "personId": who, "card": who},
            lambda who: gallery.add_card(who, who),
            lambda who: ["people", "add-card", name, who, who],
        ),
        "CreateInvitation": (
            doomed,
            lambda who: {**own, "personId": who, "consentText": "I agree."},
            lambda who: gallery.invite(who, consent_text="I agree."),
            lambda who: ["people", "invite", name, who, "--url", "https://example.org"],
        ),
        "ReportDoor": (
            str,
            lambda _: {"door": name, "cameraUp": True},
            lambda _: door.report(DoorHealth(camera_up=True)),
            None,
        ),
        "LockDown": (
            str,
            lambda _: {"doors": [spare.name]},
            lambda _: client.lock_down([spare.name]),
            lambda _: ["doors", "lockdown", spare.name],
        ),
        "FindDuplicates": (
            str,
            lambda _: own,
            lambda _: gallery.duplicates(),
            lambda _: ["people", "duplicates", name],
        ),
        "FindMixedPeople": (
            str,
            lambda _: own,
            lambda _: gallery.mixed_people(),
            lambda _: ["people", "mixed", name],
        ),
        "ExportPerson": (
            str,
            lambda _: {**own, "personId": person},
            lambda _: gallery.export_person(person),
            lambda _: ["people", "export", name, person, file.with_name("person.zip"), "--force"],
        ),
        "ListAttendance": (
            str,
            lambda _: {"filter": own, "pageSize": 1000},
            lambda _: list(client.attendance(gallery=name)),
            lambda _: ["audit", "report", "--gallery", name],
        ),
        "ExportEvents": (
            str,
            lambda _: {"filter": own, "pageSize": 1000},
            lambda _: list(client.export_events(gallery=name)),
            lambda _: ["audit", "export", file.with_name("events.csv"), "--gallery", name, "-f"],
        ),
        "ExportAttendance": (
            str,
            lambda _: {"filter": own, "pageSize": 1000},
            lambda _: list(client.export_attendance(gallery=name)),
            lambda _: ["audit", "report", "--gallery", name, "-fo", file.with_name("report.csv")],
        ),
        "Enroll": (
            new,
            lambda who: {**own, "personId": who, "images": [image], "force": True},
            lambda who: gallery.enroll(who, picture, force=True),
            lambda who: ["enroll", name, file, "--person", who, "--force"],
        ),
        "WithdrawConsent": (
            enrolled,
            lambda who: {**own, "personId": who},
            gallery.withdraw_consent,
            lambda who: ["people", "withdraw-consent", name, who, "--yes"],
        ),
        "RenamePerson": (
            doomed,
            lambda who: {**own, "personId": who, "newId": new()},
            lambda who: gallery.rename_person(who, new()),
            lambda who: ["people", "rename", name, who, new()],
        ),
        "MergePeople": (
            pair,
            lambda two: {**own, "personId": two[0], "into": two[1]},
            lambda two: gallery.merge_people(two[0], into=two[1]),
            lambda two: ["people", "merge", name, two[0], "--into", two[1], "--yes"],
        ),
        "DeletePerson": (
            doomed,
            lambda who: {**own, "personId": who},
            gallery.delete_person,
            lambda who: ["people", "delete", name, who, "--yes"],
        ),
    }
