"""A person's pictures show one person, with the default models."""

import asyncio
import subprocess

import pytest

from eigengate.client import AsyncClient
from tests.support.server import EIGENGATE, clean_env


@pytest.fixture
def views(shared):
    """Three pictures of each of three people."""
    folders = sorted((shared / "data/london").glob("[0-9]*"))[:3]
    return [[x / f"{x.name}_{view}.jpg" for view in ("03", "08", "02")] for x in folders]


@pytest.fixture
def staff(neural, gallery_name):
    return neural.create_gallery(gallery_name)


def refused(enrollment):
    return {one.index: one.reason for one in enrollment.rejected}


def test_a_stranger_is_refused_among_a_persons_pictures_and_later(staff, views):
    ada, stranger, _ = views
    assert refused(staff.enroll("ada", [stranger[0], *ada[:2]])) == {0: "not_this_person"}
    assert refused(staff.enroll("ada", [*stranger, ada[2]])) == dict.fromkeys(
        range(3), "not_this_person"
    )
    assert staff.identify(stranger[0]).person_id is None


@pytest.mark.parametrize("each", [1, 2])
def test_two_people_in_equal_numbers_are_both_refused(staff, views, each):
    done = staff.enroll("ada", views[0][:each] + views[1][:each])
    assert not done.accepted and list(staff.people()) == []
    assert all("different people" in one.message for one in done.rejected)


def test_a_colleagues_picture_does_not_leave_the_other_to_win(staff, views):
    staff.enroll("grace", views[1][0])
    done = staff.enroll("ada", [views[1][1], views[2][0]])
    assert refused(done) == {0: "enrolled_as_someone_else", 1: "not_this_person"}


def test_a_stored_mistake_is_found(neural_server, staff, views):
    staff.enroll("sound", views[2])
    wrong = staff.enroll("most", [views[1][0], *views[0][:2]], force=True).accepted[0].face_id
    both = [
        one.face_id for one in staff.enroll("half", [views[0][2], views[1][2]], force=True).accepted
    ]
    expected = [("half", both), ("most", [wrong])]
    assert [(one.person_id, one.face_ids) for one in staff.mixed_people()] == expected

    async def found():
        async with AsyncClient(neural_server.address, neural_server.key) as client:
            return await client.gallery(staff.name).mixed_people()

    assert asyncio.run(found()) == staff.mixed_people()
    command = [EIGENGATE, "people", "mixed", staff.name, "--server", neural_server.address]
    shown = subprocess.check_output(
        command, env=clean_env(EIGENGATE_API_KEY=neural_server.key), text=True
    )
    assert ["most", str(wrong)] in [line.split() for line in shown.splitlines()]

    staff.delete_face(wrong)
    assert [one.person_id for one in staff.mixed_people()] == ["half"]
