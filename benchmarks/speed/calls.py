"""Identify with no neural models, beside a peer that is given decoded pixels in process."""

import cv2
import numpy as np

from benchmarks.speed.inputs import CROPPED, filled, pixels
from benchmarks.speed.timing import against, side_by_side


def run(inputs):
    with inputs.server() as server, server.client() as client:
        probes = [(face, pixels(face)) for face in inputs.all_faces[::4]]
        gallery = filled(client, "texture", inputs.faces, **CROPPED)
        lbph = cv2.face.LBPHFaceRecognizer_create()
        lbph.train([pixels(face) for face in inputs.all_faces], np.arange(len(inputs.all_faces)))
        times = side_by_side(
            [lambda p: gallery.identify(p[0]), lambda p: lbph.predict(p[1])], probes
        )
        against(f"texture, {len(inputs.all_faces)} faces", times[0], "OpenCV LBPH", times[1], 2)
