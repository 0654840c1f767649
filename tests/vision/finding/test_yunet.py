import cv2
import numpy as np
from PIL import Image

from eigengate.vision.finding.yunet import YuNet
from eigengate.vision.networks.catalog import KNOWN_MODELS


def test_its_outputs_are_read_as_opencv_reads_them(shared):
    weights = shared / "models" / KNOWN_MODELS["yunet"].file
    reference = cv2.FaceDetectorYN.create(str(weights), "", (250, 210), 0.6)
    unmerged = cv2.FaceDetectorYN.create(str(weights), "", (250, 210), 0.1, 1)
    for file in sorted((shared / "data" / "lfw").glob("A*/*"))[:20]:
        pixels = np.asarray(Image.open(file))[:210]
        bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        expected = reference.detect(bgr)[1]
        found = [s for s in YuNet(weights).scan(pixels, 250, 0, 999) if s.score >= 0.6]
        np.testing.assert_allclose([s.corners[0] for s in found], expected[:, :2], atol=0.01)
        cells = unmerged.detect(bgr)[1]
        for ours, theirs in zip(found, expected, strict=True):
            agree = np.abs(cells[:, :4] - theirs[:4]).max(axis=1) < 0.3 * theirs[2:4].max()
            voters = cells[agree & (cells[:, 14] >= theirs[14] / 2)]
            voted = np.average(voters[:, 4:14], axis=0, weights=voters[:, 14])
            np.testing.assert_allclose(ours.landmarks.ravel(), voted, atol=0.01)
