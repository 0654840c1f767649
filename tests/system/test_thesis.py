"""The thesis's own figures, typed here apart from the report's copy."""

import numpy as np
import pytest

from eigengate.cli.studies.reproduce.faces import yale_stranger
from eigengate.factor.svd import truncated_svd
from eigengate.vision.pictures import png


def test_table_4_1_to_the_last_digit(client, orl):
    (picture,) = (file for file in orl["s35"] if file.name == "5.pgm")
    rows = [client.compress(picture, method="svd", rank=rank) for rank in range(10, 41, 5)]
    errors = [round(row.truncation_mse, 2) for row in rows]
    assert errors == [96.89, 53.69, 32.02, 19.90, 12.78, 8.55, 5.74]
    # The thesis misprints 3.35 as 3.53.
    ratios = [round(row.thesis_ratio, 2) for row in rows]
    assert ratios == [5.03, 3.35, 2.51, 2.01, 1.68, 1.44, 1.26]


def test_the_example_of_chapter_1():
    svd = truncated_svd(np.array([[3.0, 10, 7], [4, 2, 1]]))
    assert svd.s == pytest.approx([12.9740, 3.2674], abs=5e-5)
    assert svd.U[:, 1] == pytest.approx([-0.2559, 0.9667], abs=5e-5)


def test_the_recognition_trials(shared, gallery, method):
    orl = shared / "data" / "orl"
    for number in range(1, 41):
        gallery.enroll(f"s{number}", sorted((orl / f"s{number}").glob("*.pgm")))
    assert gallery.train(rank=400 if method == "nmf" else None).faces == 400
    assert gallery.identify(orl / "s25" / "7.pgm").person_id == "s25"
    stranger = yale_stranger(shared / "data" / "yale")
    assert gallery.identify(png(stranger.pixels)).person_id is None
