import cv2
import numpy as np
from PIL import Image

from eigengate.vision.detectors import YuNet
from eigengate.vision.networks.catalog import YUNET


def test_its_outputs_are_read_as_opencv_reads_them(shared):
    weights = shared / "models" / YUNET.file
    reference = cv2.FaceDetectorYN.create(str(weights), "", (250, 210), 0.6)
    for file in sorted((shared / "data" / "lfw").glob("A*/*"))[:20]:
        pixels = np.asarray(Image.open(file))[:210]
        expected = reference.detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1]
        found = [s for s in YuNet(weights).scan(pixels, 999) if s.score >= YuNet.faint_score]
        np.testing.assert_allclose(
            [s.landmarks.ravel() for s in found], expected[:, 4:14], atol=0.01
        )
        np.testing.assert_allclose([s.corners[0] for s in found], expected[:, :2], atol=0.01)
