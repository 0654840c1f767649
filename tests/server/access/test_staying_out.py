"""What an officer takes away stays away, whatever is imported, merged or renamed."""

import contextlib
import json
import uuid
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eigengate.client import (
    AlreadyExistsError,
    Client,
    EigengateError,
    NotFoundError,
    PermissionDeniedError,
)
from tests.support.faces import enroll_all, split

NOW = datetime.now(UTC)
PAST, SOON = NOW - timedelta(30), NOW + timedelta(30)
ROWS = [
    {"person_id": "s5", "card": "0047", "groups": ["lab"], "consent_reference": "form 1"},
    {"person_id": "s6", "card": "0048", "groups": ["lab"], "valid_until": None},
]


@pytest.fixture
def server(server_on_each_database):
    return server_on_each_database


@pytest.fixture
def staff(client, gallery_name, orl):
    gallery = client.create_gallery(gallery_name, framing="cropped")
    enroll_all(gallery, split(orl, 6)[0])
    gallery.import_people(ROWS)
    return gallery


@pytest.fixture
def door(client, staff):
    return client.create_door(uuid.uuid4().hex, staff.name, groups=["lab"], liveness="off")


@pytest.fixture
def ask(door, orl):
    return lambda card, face="s5": door.decide(orl[face][0], card=card).reason


def alarms(client, door):
    found = client.events(door=door.name, kinds="alarm")
    return [(json.loads(event.detail)["cause"], event.holder_id) for event in found]


def test_a_lost_card_stays_blocked(client, staff, door, ask, orl):
    assert staff.add_card("s5", "0099").cards == ["0047", "0099"]
    assert door.decide(orl["s5"][0], card="0099").card == "0099"
    holder = staff.block_card("0047")
    assert (holder.card, holder.blocked_cards) == ("0099", ["0047"])
    assert "stays blocked" in staff.import_people(ROWS).notes[0].message
    assert (
        "blocked" in staff.import_people([{"person_id": "s6", "card": "0047"}]).problems[0].message
    )
    for person in ("s5", "s6"):
        with pytest.raises(AlreadyExistsError, match="blocked"):
            staff.add_card(person, "0047")
    assert (ask("0047"), ask("0099")) == ("blocked_card", "allowed")
    assert alarms(client, door) == [("blocked_card", "s5")]
    with pytest.raises(NotFoundError):
        staff.block_card("47")
    assert (staff.unblock_card("0047").card, ask("0047")) == ("0047", "allowed")


def test_a_blocked_card_outlives_its_holder(staff, ask):
    staff.block_card("0047")
    staff.delete_person("s5")
    row = {"person_id": "s6", "card": "0047"}
    assert staff.import_people([row]).problems and ask("0047", "s6") == "blocked_card"
    assert staff.unblock_card("0047") is None
    assert staff.import_people([row]).updated == 1 and ask("0047", "s6") == "allowed"


def test_card_is_the_first_card(staff, ask):
    staff.add_card("s5", "0099")
    assert staff.update_person("s5", card="0050").cards == ["0050", "0099"]
    assert "stays taken away" in staff.import_people(ROWS).notes[0].message
    assert (ask("0047"), ask("0050")) == ("unknown_card", "allowed")
    assert staff.update_person("s5", card=None).cards == []


def test_an_import_replaces_only_what_an_import_gave(staff, door, ask):
    staff.add_card("s5", "0099")
    staff.update_person("s5", groups=["lab", "vault"])
    swapped = [{"person_id": "s5", "card": "0048", "groups": "sales"}, {**ROWS[1], "card": "0047"}]
    gain, _ = staff.import_people(swapped).gains
    assert (gain.gains, gain.before.cards) == (["card", "groups"], ["0047", "0099"])
    assert (gain.after.cards, gain.after.groups) == (["0048", "0099"], ["sales", "vault"])
    assert (ask("0099"), ask("0047", "s6")) == ("wrong_group", "allowed")
    door.update(groups=["vault"])
    assert ask("0048") == "allowed"


def test_a_suspension_lasts_until_it_is_lifted(staff, ask):
    staff.update_person("s5", suspended=True)
    done = staff.import_people([{**ROWS[0], "suspended": False, "groups": ["lab", "more"]}])
    assert (done.gains, len(done.notes), ask("0047")) == ([], 1, "suspended")
    staff.update_person("s5", suspended=False)
    assert ask("0047") == "allowed"


def test_withdrawn_consent_is_recorded_again_by_hand_alone(client, staff, door, ask, orl):
    person = staff.withdraw_consent("s5")
    assert (person.faces, person.card, person.consent_withdrawn) == (0, "0047", True)
    assert staff.identify(orl["s5"][0]).person_id is None
    staff.wait_for_erasure()
    staff.import_people(ROWS)
    assert staff.enroll("s5", orl["s5"][0], force=True).rejected[0].reason == "consent_withdrawn"
    assert {ask("0047") for _ in range(7)} == {"not_enrolled"}
    staff.update_person("s5", consent_reference="form 2")
    staff.enroll("s5", orl["s5"][0])
    assert ask("0047") == "allowed"
    compared = [event.face_compared for event in client.events(door=door.name, kinds="decision")]
    assert compared == [False] * 7 + [True]


def test_an_erased_person_returns_only_when_asked_for(staff, ask):
    staff.delete_person("s5")
    done = staff.import_people(ROWS)
    assert (done.created, done.left_out, ask("0047")) == (0, ["s5"], "unknown_card")
    assert staff.import_people(ROWS, restore=True).created == 1
    assert ask("0047") == "not_enrolled"


def test_a_card_only_person_has_no_face_and_no_more_than_an_admin_gave(
    server,
    client,
    staff,
    door,
    orl,
):
    staff.update_person("s5", card_only=True, valid_from=PAST, valid_until=SOON)
    assert door.decide([], card="0047").person_id == "s5"
    (event,) = client.events(door=door.name, kinds="decision")
    assert (event.person_id, event.holder_id, event.face_compared) == (None, "s5", False)
    assert [row.person_id for row in client.attendance(door=door.name)] == ["s5"]
    door.update(mode="face_only")
    assert door.decide(orl["s5"][0]).reason == "card_required"

    clerk = Client(server.address, client.create_key("k", scopes="enrol").secret).gallery(
        staff.name
    )
    clerk.update_person("s5", suspended=True, display_name="Grace")
    clerk.block_card("0047")
    for widen in (
        lambda: clerk.update_person("s5", valid_until=None),
        lambda: clerk.update_person("s5", valid_from=None),
        lambda: clerk.update_person("s5", suspended=False),
        lambda: clerk.import_people([{"person_id": "s5", "groups": ["lab", "vault"]}]),
        lambda: clerk.add_card("s5", "1"),
        lambda: clerk.unblock_card("0047"),
    ):
        with pytest.raises(PermissionDeniedError):
            widen()


def test_a_merge_never_shortens_access(staff, ask):
    staff.import_people([{"person_id": "visitor", "valid_until": SOON, "consent_until": SOON}])
    kept = staff.merge_people("visitor", into="s5")
    assert (kept.valid_until, kept.consent_until, ask("0047")) == (None, None, "allowed")


@pytest.mark.parametrize(("gone", "kept"), [("s5", "again"), ("again", "s5")])
def test_a_rehire_is_merged_with_their_old_record(staff, ask, gone, kept):
    staff.update_person("s5", valid_until=PAST)
    staff.import_people([{"person_id": "again", "card": "9", "groups": "lab", "valid_from": NOW}])
    staff.merge_people(gone, into=kept)
    assert (ask("9"), ask("0047")) == ("allowed", "unknown_card")


@pytest.mark.parametrize(("gone", "kept"), [("s5", "again"), ("again", "s5")])
def test_a_merge_brings_no_leaver_back(staff, ask, orl, gone, kept):
    staff.update_person("s5", valid_until=PAST)
    staff.enroll("again", orl["s5"][6], force=True)
    staff.merge_people(gone, into=kept)
    assert ask("0047") == {"s5": "expired", "again": "unknown_card"}[kept]


def test_different_people_stay_different(staff, ask, orl):
    staff.enroll("twin", orl["s5"][4:8], force=True)
    staff.mark_different("twin", "s5")
    staff.create_person("new")
    staff.merge_people("twin", into="new")
    assert staff.duplicates() == []
    with pytest.raises(EigengateError, match="different people"):
        staff.merge_people("s5", into="new")
    staff.mark_different("s5", "new", undo=True)
    staff.merge_people("new", into="s5")
    assert ask("0047") == "allowed"


def test_a_locked_out_card_raises_an_alarm(client, door, ask):
    door.update(card_failures=2)
    assert [ask("0047", "s6") for _ in range(3)][-1] == "card_locked_out"
    assert alarms(client, door) == [("card_locked_out", "s5")]


def test_leavers_are_few_and_came_from_an_import(staff, ask, orl):
    staff.enroll("s1", orl["s1"][0], force=True)
    staff.update_person("s1", card="1", groups=["lab"])
    staff.update_person("s6", valid_from=SOON)
    unrelated = [{"person_id": "x"}]
    with pytest.raises(EigengateError, match="2 of the 2"):
        staff.import_people(unrelated, expire_missing=True, confirm_leavers=1)
    assert ask("0047") == "allowed"
    done = staff.import_people(unrelated, expire_missing=True, confirm_leavers=2)
    assert (done.expired, ask("0047"), ask("1", "s1")) == (["s5", "s6"], "expired", "allowed")
    assert staff.person("s6").valid_from == SOON

    back = [{"person_id": "s5", "valid_until": date(9999, 12, 31)}]
    for dry_run in (True, False):
        (gain,) = staff.import_people(back, dry_run=dry_run).gains
        assert (gain.gains, gain.after.valid_until) == (["valid_until"], None)
        assert gain.before.valid_until <= datetime.now(UTC)
    assert ask("0047") == "allowed"


PEOPLE = ("s5", "s6", "s7")
someone = st.sampled_from(PEOPLE)
steps = st.one_of(
    st.tuples(st.just("import"), st.permutations(PEOPLE)),
    st.tuples(st.just("import"), st.just(PEOPLE)),
    st.tuples(st.just("merge"), someone, someone),
    st.tuples(st.sampled_from(["rename", "block", "suspend", "withdraw", "erase"]), someone),
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(steps, min_size=3, max_size=8))
def test_no_order_restores_what_was_taken_away(client, orl, steps):
    """Each human's id in HR's file is also the number of their first card."""
    staff = client.create_gallery(uuid.uuid4().hex, framing="cropped")
    door = client.create_door(staff.name, staff.name, everyone=True, liveness="off")
    ids, blocked, suspended, faceless = {one: one for one in PEOPLE}, set(), set(), set()

    def import_all(cards):
        fresh = {"suspended": False, "valid_until": None, "consent_reference": "form"}
        done = staff.import_people(
            {"person_id": one, "card": card, **fresh}
            for one, card in zip(PEOPLE, cards, strict=True)
        )
        for one in () if done.problems else set(PEOPLE) - set(done.left_out):
            staff.enroll(one, orl[one][0], force=True)

    def records_of(human):
        return {one for one in PEOPLE if ids[one] == ids[human]}

    import_all(PEOPLE)
    for action, who, *other in [*steps, ("import", PEOPLE)]:
        with contextlib.suppress(EigengateError):
            if action == "import":
                import_all(who)
            elif action == "merge":
                staff.merge_people(ids[who], into=ids[other[0]])
                ids |= dict.fromkeys(records_of(who), ids[other[0]])
            elif action == "rename":
                renamed = staff.rename_person(ids[who], f"{ids[who]}+").person_id
                ids |= dict.fromkeys(records_of(who), renamed)
            elif action == "block":
                staff.block_card(who)
                blocked.add(who)
            elif action == "suspend":
                staff.update_person(ids[who], suspended=True)
                suspended |= records_of(who)
            else:
                (staff.withdraw_consent if action == "withdraw" else staff.delete_person)(ids[who])
                faceless |= records_of(who)

    for card in PEOPLE:
        for human in PEOPLE:
            if card in blocked or human in suspended | faceless:
                assert not door.decide(orl[human][0], card=card)
    enrolled = {person.person_id for person in staff.people() if person.faces}
    assert enrolled == {ids[human] for human in PEOPLE} - {ids[human] for human in faceless}
