"""The peer: OpenCV's YuNet and SFace in this process, as a careful user sets them up."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnx

from eigengate.vision.networks import graphs

_REDUCED = {n: getattr(cv2, f"IMREAD_REDUCED_COLOR_{n}") for n in (8, 4, 2)}


class OpenCV:
    """With a `side`, it detects in a copy of that size, and decodes a JPEG no larger than that
    needs."""

    def __init__(self, models, least_score=0.9, side=None, threads=-1):
        cv2.setNumThreads(threads)
        self._side = side or np.inf
        yunet = str(next(models.glob("face_detection_yunet*.onnx")))
        self._detector = cv2.FaceDetectorYN.create(yunet, "", (320, 320), least_score)
        # OpenCV cannot load the quantized file as it is.
        plain = graphs.dequantized(next(models.glob("face_recognition_sface*.onnx")))
        with tempfile.TemporaryDirectory() as folder:
            onnx.save(plain, file := Path(folder, "sface.onnx"))
            self._embedder = cv2.FaceRecognizerSF.create(str(file), "")

    def faces(self, frame):
        """Those of a BGR frame, each a row that begins with its box."""
        if (scale := min(self._side / max(frame.shape), 1)) < 1:
            frame = cv2.resize(frame, None, fx=scale, fy=scale)
        if tuple(self._detector.getInputSize()) != frame.shape[1::-1]:
            self._detector.setInputSize(frame.shape[1::-1])
        faces = self._detector.detect(frame)[1]
        return [] if faces is None else list(faces / np.float32(scale))

    def embedding(self, frame, face):
        return self._embedder.feature(self._embedder.alignCrop(frame, face))

    def embeddings(self, frame):
        return [self.embedding(frame, face) for face in self.faces(frame)]

    def of_file(self, data, longest=0, most=None):
        """The embeddings of the `most` largest faces. `longest` is the camera's longer side."""
        flags = next(
            (x for n, x in _REDUCED.items() if longest / n >= self._side), cv2.IMREAD_COLOR
        )
        frame = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        faces = sorted(self.faces(frame), key=lambda face: -face[2])[:most]
        return [self.embedding(frame, face) for face in faces]
