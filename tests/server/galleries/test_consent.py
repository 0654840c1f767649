"""Required consent, and what an invitation's link can and cannot do."""

import base64
import io
import json
import time
import zipfile
from datetime import datetime, timedelta

import httpx2
import pytest
from PIL import Image, ImageOps

from eigengate.client import (
    AuthenticationError,
    Client,
    FailedPreconditionError,
    InvalidRequestError,
)
from tests.support.waiting import wait_until


def test_a_gallery_can_require_consent(client, gallery_name, orl):
    gallery = client.create_gallery(gallery_name, framing="cropped", require_consent=True)

    def reasons():
        return [one.reason for one in gallery.enroll("a", orl["s1"][0], force=True).rejected]

    assert reasons() == ["consent_missing"] and gallery.info().people == 0
    gallery.create_person("a")
    gallery.update_person("a", consent_reference=" ")
    assert reasons() == ["consent_missing"]
    gallery.update_person("a", consent_reference="form 12")
    assert reasons() == []


def test_a_link_needs_the_liveness_model(client, gallery_name):
    gallery = client.create_gallery(gallery_name)
    gallery.create_person("a")
    with pytest.raises(FailedPreconditionError, match="liveness model"):
        gallery.invite("a", consent_text="Yes?")


@pytest.fixture(scope="module")
def frames(shared):
    def frame(name):
        picture = ImageOps.exif_transpose(Image.open(shared / f"data/liveness/{name}.jpg"))
        picture.save(file := io.BytesIO(), "JPEG", quality=95)
        return file.getvalue()

    return {name: frame(name) for name in ("live", "print")}


@pytest.fixture
def staff(neural, gallery_name):
    gallery = neural.create_gallery(gallery_name)
    gallery.create_person("hire")
    return gallery


@pytest.fixture
def link(neural_server, staff):
    """Invites the new hire, and returns a function that makes a call with that link."""

    def invite(**options):
        new = staff.invite("hire", **{"consent_text": "Yes?"} | options)

        def call(rpc, *pictures):
            body = {"images": [base64.b64encode(x).decode() for x in pictures]} if pictures else {}
            url = f"{neural_server.url}/eigengate.v1.InvitationService/{rpc}Invitation"
            headers = {"authorization": f"Bearer {call.token}"}
            return httpx2.post(url, json=body, headers=headers, trust_env=False, timeout=60)

        call.id, call.token = new.invitation.invitation_id, new.path.partition("#")[2]
        return call

    return invite


def test_a_link_is_no_key_and_names_nobody(neural_server, neural, staff, link, frames):
    staff.enroll("colleague", frames["live"], pick="largest")
    holder = link()
    with (
        Client(neural_server.address, api_key=holder.token) as client,
        pytest.raises(AuthenticationError),
    ):
        client.gallery(staff.name).info()
    assert holder("Open").json() == {"consentText": "Yes?"}
    assert holder("Accept", frames["live"]).json() == {"rejected": [], "attemptsLeft": 9}
    assert {holder(rpc).status_code for rpc in ("Open", "Accept", "Decline")} == {401}
    assert staff.identify(frames["live"]).person_id == "colleague" and staff.info().faces == 1

    (rejection,) = staff.approve_invitation(holder.id).rejected
    assert "enrolled as 'colleague'" in rejection.message
    assert (staff.person("hire").faces, staff.person("hire").consent_reference) == (0, None)
    assert staff.approve_invitation(holder.id, force=True).accepted
    with pytest.raises(FailedPreconditionError, match="is approved"):
        staff.approve_invitation(holder.id)
    assert staff.invitation_images(holder.id) == []
    record = json.loads(
        zipfile.ZipFile(io.BytesIO(staff.export_person("hire"))).read("invitations.json")
    )
    assert [(x["consent_text"], bool(x["answered_at"])) for x in record] == [("Yes?", True)]


def test_attempts_and_sizes_are_limited(staff, link, frames):
    holder = link()
    assert holder("Accept", bytes(3 << 20)).status_code == 400
    assert holder("Accept", *[frames["live"]] * 6).status_code == 400
    assert holder("Accept", bytes(12 << 20)).status_code == 429
    for left in reversed(range(10)):
        reply = holder("Accept", frames["live"], frames["print"] if left == 9 else b"text").json()
        assert ([one["index"] for one in reply["rejected"]], reply["attemptsLeft"]) == ([1], left)
    assert holder("Accept", frames["live"]).status_code == 401
    assert [one.state for one in staff.invitations()] == ["expired"]
    assert staff.invitation_images(holder.id) == []


def test_a_link_ends_with_its_time_its_successor_or_its_person(staff, link):
    with pytest.raises(InvalidRequestError, match="needs a consent_text"):
        link(consent_text=" ")
    with pytest.raises(InvalidRequestError, match="30 days"):
        link(until=datetime.now() + timedelta(31))
    brief = link(until=datetime.now() + timedelta(seconds=1.5))
    time.sleep(1.5)
    assert brief("Open").status_code == 401
    wait_until(lambda: list(staff.invitations(state="expired")), "the worker")
    first, second = link(consent_text=None), link(consent_text=None)
    assert (first("Open").status_code, second("Open").json()) == (401, {"consentText": "Yes?"})
    staff.delete_person("hire")
    assert second("Open").status_code == 401


def test_a_withdrawal_erases_what_awaits_approval(neural, staff, link, frames):
    holder = link()
    holder("Accept", frames["live"])
    assert len(staff.invitation_images(holder.id)) == 1
    assert len(list(neural.events(gallery=staff.name, person_id="hire", kinds="faces_viewed"))) == 1
    staff.withdraw_consent("hire")
    assert staff.invitation_images(holder.id) == []
    with pytest.raises(FailedPreconditionError, match="is cancelled"):
        staff.approve_invitation(holder.id)

    again = link()
    again("Accept", frames["live"])
    assert staff.approve_invitation(again.id).accepted
    assert not staff.person("hire").consent_withdrawn
