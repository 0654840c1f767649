"""Identify over gRPC, beside peers that are called in process on pixels already decoded."""

import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import cv2
import dlib
import grpc
import numpy as np

from benchmarks.speed.inputs import CROPPED, PIXELS, filled, pixels
from benchmarks.speed.timing import against, side_by_side, verdict
from eigengate.v1 import recognition_pb2 as pb
from eigengate.v1 import recognition_pb2_grpc as rpc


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

        if inputs.models:
            probes = [(photos[-1], pixels(photos[-1])) for photos in inputs.photos.values()]
            enrolled = {name: photos[:3] for name, photos in inputs.photos.items()}
            gallery, detector = filled(client, "neural", enrolled), dlib.get_frontal_face_detector()
            # Upsampled once, as face_recognition calls it.
            runs = [lambda p: gallery.identify(p[0]), lambda p: detector(p[1], 1)]
            ours, theirs = side_by_side(runs, probes)
            against("neural, 250 × 250", ours, "dlib's detector alone", theirs, 2)

        filled(client, "pixels", inputs.faces, **PIXELS)
        with _empty_server() as empty:
            for callers in 1, 4:
                rates = [[], []]
                for _ in range(3):
                    for address, taken in zip((server.address, empty), rates, strict=True):
                        taken.append(_rate(address, server.key, inputs.all_faces, callers))
                ours, theirs = np.median(rates, axis=1)
                share = ours / theirs
                print(
                    f"pixels and SVD, {callers} calling: {ours:.0f} calls/s; an empty handler "
                    f"{theirs:.0f}; {share:.0%} (floor 60%: {verdict(share >= 0.6)})"
                )


def _rate(address, key, faces, callers, seconds=1.5):
    requests = [pb.IdentifyRequest(gallery="pixels", image=face) for face in faces]
    metadata = [("authorization", f"Bearer {key}")]
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        identify = rpc.RecognitionServiceStub(channel).Identify
        identify(requests[0], metadata=metadata)
        end = time.perf_counter() + seconds

        def call(_):
            count = 0
            while time.perf_counter() < end:
                identify(requests[count % len(requests)], metadata=metadata)
                count += 1
            return count

        with ThreadPoolExecutor(callers) as pool:
            return sum(pool.map(call, range(callers))) / seconds


class _Empty(rpc.RecognitionServiceServicer):
    def Identify(self, request, context):
        return pb.IdentifyResponse()


def _serve_nothing(pipe):
    server = grpc.server(ThreadPoolExecutor(8))
    rpc.add_RecognitionServiceServicer_to_server(_Empty(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    pipe.send(port)
    pipe.recv()


@contextmanager
def _empty_server():
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve_nothing, args=(theirs,), daemon=True)
    process.start()
    try:
        yield f"127.0.0.1:{ours.recv()}"
    finally:
        process.kill()
