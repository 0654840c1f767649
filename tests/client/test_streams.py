import pytest

from eigengate import client as sdk


def test_each_person_gets_one_result_in_order(team, orl, tmp_path):
    missing = tmp_path / "missing"
    people = {
        "s4": [missing, *[orl["s4"][0]] * 101],
        "": orl["s5"][0],
        "a": missing,
        "b": [],
        7: b"",
    }
    long, unnamed, unread, empty, number = results = list(team.enroll_many(people, force=True))
    assert [one.person_id for one in results] == list(people)
    assert [one.index for one in long.enrollment.accepted] == list(range(1, 102))
    assert [one.index for one in long.enrollment.rejected] == [0]
    assert unread.enrollment.rejected == team.enroll("a", missing).rejected
    assert all(one.failure and one.enrollment is None for one in (unnamed, empty, number))


def test_the_callers_exception_follows_the_answers_before_it(team, orl):
    def people():
        yield "s1", orl["s1"][0]
        raise KeyError("the source broke")

    results = team.enroll_many(people())
    assert next(results).enrollment.accepted[0].duplicate
    with pytest.raises(KeyError, match="the source broke"):
        next(results)


def test_every_frame_is_answered_or_counted_as_dropped(team, orl, tmp_path):
    results = list(team.identify_stream([*[orl["s1"][0]] * 20, tmp_path / "missing"]))
    assert sum(1 + one.dropped for one in results) == 21
    assert {one.identification.person_id for one in results[:-1]} <= {"s1"}
    assert results[-1].index == 20
    assert "missing" in results[-1].failure.message
    (only,) = team.identify_stream(orl["s2"][:1])
    assert only.identification.person_id == "s2"


def test_a_refused_stream_is_an_sdk_error(connect, server, orl):
    gallery = connect(server.address, "wrong").gallery("any")
    for _ in range(100):
        with pytest.raises(sdk.AuthenticationError):
            list(gallery.identify_stream([orl["s1"][0]] * 50))
