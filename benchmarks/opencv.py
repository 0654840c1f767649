"""The peer: OpenCV's YuNet and SFace in this process, with their default settings and threads."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnx

from eigengate.vision.networks import graphs


class OpenCV:
    def __init__(self, models, least_score=0.9):
        cv2.setNumThreads(-1)
        yunet = str(next(models.glob("face_detection_yunet*.onnx")))
        self._detector = cv2.FaceDetectorYN.create(yunet, "", (320, 320), least_score)
        # OpenCV cannot load the quantized file as it is.
        plain = graphs.dequantized(next(models.glob("face_recognition_sface*.onnx")))
        with tempfile.TemporaryDirectory() as folder:
            onnx.save(plain, file := Path(folder, "sface.onnx"))
            self._embedder = cv2.FaceRecognizerSF.create(str(file), "")

    def faces(self, frame):
        """Those of a BGR frame, each a row that begins with its box."""
        if tuple(self._detector.getInputSize()) != frame.shape[1::-1]:
            self._detector.setInputSize(frame.shape[1::-1])
        faces = self._detector.detect(frame)[1]
        return [] if faces is None else list(faces)

    def embedding(self, frame, face):
        return self._embedder.feature(self._embedder.alignCrop(frame, face))

    def embeddings(self, frame):
        return [self.embedding(frame, face) for face in self.faces(frame)]

    def of_file(self, data):
        return self.embeddings(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR))
