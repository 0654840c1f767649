import io
from unittest.mock import patch

import av
from PIL import Image

from eigengate.client import Box, TrackedFace
from eigengate.reader.approaches import Approaches
from eigengate.reader.video import cutting
from eigengate.reader.video.following import Sent
from eigengate.reader.video.pictures import Converter, Frame

FRAME = Frame(av.VideoFrame.from_image(Image.new("RGB", (1600, 600))), 1)


def sent(at, has_picture=True):
    return Sent(1, at, FRAME, 1, has_picture)


def face(track, width=100, x=200, merit=0.8):
    return TrackedFace(track, Box(x, 100, width, width), merit)


def decisions(*scenes, is_prompt=False):
    """Shows each list of faces for its seconds, and returns the tracks that were decided."""
    approaches, decided, tenths = Approaches(near=0.1), [], 0
    for seconds, faces in scenes:
        for _ in range(round(10 * seconds)):
            tenths += 1
            approaches.see(sent(tenths / 10), faces)
            nearest = approaches.nearest
            with patch("time.monotonic", return_value=tenths / 10):
                if nearest and nearest.is_ready and nearest.attempt.is_due(nearest.views):
                    nearest.attempt.answered(nearest.views, is_prompt)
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


def test_someone_who_is_prompted_gets_a_few_seconds_and_more_tries_if_they_move():
    assert decisions((20, [face(1)]), is_prompt=True) == [1] * 4
    swaying = [(0.5, [face(1, x=200 + 20 * (at % 2))]) for at in range(40)]
    assert 6 <= len(decisions(*swaying, is_prompt=True)) <= 9


def test_a_card_gets_recent_frames_but_only_with_one_from_after_its_read():
    approaches = Approaches(near=0.1)
    for at in (-0.5, 2.1, 2.4):
        approaches.see(sent(at), [face(1)])
    approaches.see(sent(2.6, has_picture=False), [face(1)])
    assert [view.taken for view in approaches.nearest.since(2.35)] == [2.1, 2.4]
    assert approaches.nearest.since(2.5) == []


def test_a_decision_gets_small_cuts_that_keep_other_near_faces():
    def sizes(*faces):
        approaches = Approaches(near=0.1)
        for at in range(10):
            approaches.see(sent(at / 5), faces)
        cuts, depth_only = cutting.frames(Converter(), approaches.nearest.views)
        assert depth_only == [0, 1, 2, 3, 4]
        return [Image.open(io.BytesIO(cut)).size for cut in cuts]

    assert sizes(face(1, 200), face(2, 70, x=900)) == [(180, 180)] * 5 + [(300, 300)] * 3
    assert sizes(face(1), face(2, 70, x=900))[5:] == [(898, 300)] * 3
