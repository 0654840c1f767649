from eigengate.client import Box, TrackedFace
from eigengate.reader.approaches import Approaches
from eigengate.reader.video.following import Sent


def face(track, width=100, x=200, merit=0.8):
    return TrackedFace(track, Box(x, 100, width, width), merit)


def decisions(*scenes):
    """Shows each list of faces for its seconds, and returns the tracks that were decided."""
    approaches, decided, tenths = Approaches(near=0.1), [], 0
    for seconds, faces in scenes:
        for _ in range(round(10 * seconds)):
            tenths += 1
            approaches.see(Sent(1, tenths / 10, 600, b"picture"), faces)
            nearest = approaches.nearest
            if nearest and nearest.is_ready and not nearest.is_decided:
                nearest.is_decided = True
                decided.append(nearest.track[1])
    return decided


def test_a_lingering_face_is_decided_once_also_across_a_lost_track():
    assert decisions((20, [face(1)]), (2, []), (9, [face(2)]), (1, []), (9, [face(3)])) == [1]


def test_leaving_or_stepping_back_begins_another_approach():
    assert decisions((1, [face(1)]), (4, []), (1, [face(2)])) == [1, 2]
    assert decisions((1, [face(1)]), (4, [face(1, 30)]), (1, [face(1)])) == [1, 1]
    assert decisions((1, [face(1)]), (4, [face(1, 55)]), (1, [face(1)])) == [1]


def test_only_the_nearest_face_counts_and_the_next_in_line_has_its_turn():
    assert decisions((5, [face(1, 50)])) == []
    assert decisions((5, [face(1), face(2, 80)])) == [1]
    assert decisions((5, [face(1), face(2, 80)]), (1, [face(2)])) == [1, 2]


def test_a_card_gets_the_best_recent_frames_but_only_with_one_from_after_its_read():
    approaches = Approaches(near=0.1)
    for at, merit in [(0, 1), (2.1, 0.5), (2.2, 0.9), (2.3, 0.2), (2.4, 0.7)]:
        approaches.see(Sent(1, at, 600, str(merit).encode()), [face(1, merit=merit)])
    approaches.see(Sent(1, 2.6, 600, None), [face(1)])
    assert approaches.nearest.frames(2.35) == [b"0.9", b"0.7", b"0.5"]
    assert approaches.nearest.frames(2.5) == []
