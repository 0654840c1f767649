"""The peer: OpenCV's YuNet and SFace in this process, with their default settings and threads."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnx

from eigengate.vision.networks import graphs


class OpenCV:
    def __init__(self, models):
        cv2.setNumThreads(-1)
        yunet = str(next(models.glob("face_detection_yunet*.onnx")))
        self._detector = cv2.FaceDetectorYN.create(yunet, "", (320, 320))
        # OpenCV cannot load the quantized file as it is.
        plain = graphs.dequantized(next(models.glob("face_recognition_sface*.onnx")))
        with tempfile.TemporaryDirectory() as folder:
            onnx.save(plain, file := Path(folder, "sface.onnx"))
            self._embedder = cv2.FaceRecognizerSF.create(str(file), "")

    def embeddings(self, frame):
        """Of every face in a BGR frame."""
        if tuple(self._detector.getInputSize()) != frame.shape[1::-1]:
            self._detector.setInputSize(frame.shape[1::-1])
        faces = self._detector.detect(frame)[1]
        aligned = (
            self._embedder.alignCrop(frame, face) for face in (() if faces is None else faces)
        )
        return [self._embedder.feature(face) for face in aligned]

    def of_file(self, data):
        return self.embeddings(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR))
