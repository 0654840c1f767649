import dataclasses
import json

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from eigengate.vision.errors import ExtractorMissing
from eigengate.vision.extractor import Features, Framing
from eigengate.vision.extractors import Vision
from eigengate.vision.features.chip import Chip
from eigengate.vision.features.embeddings import Embeddings
from eigengate.vision.features.measurer import Framed
from eigengate.vision.networks import graphs, population_files, runtime
from eigengate.vision.networks.catalog import KNOWN_MODELS, Network
from eigengate.vision.networks.weights import survey

DLIB, SFACE, YUNET, MBF = (KNOWN_MODELS[name] for name in ("dlib", "sface", "yunet", "w600k_mbf"))


@pytest.fixture
def network(tmp_path):
    """A random convolution from 3 × 112 × 112 to 128 numbers."""
    kernel = np.random.default_rng(0).normal(size=(8, 3, 28, 28)).astype(np.float32)
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["data", "kernel"], ["maps"], strides=[28, 28]),
            helper.make_node("Flatten", ["maps"], ["out"]),
        ],
        "tiny",
        [helper.make_tensor_value_info("data", TensorProto.FLOAT, [1, 3, 112, 112])],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, [1, 128])],
        [numpy_helper.from_array(kernel, "kernel")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, tmp_path / "own.onnx")
    return tmp_path / "own.onnx"


def with_manifest(network, **changes):
    manifest = (
        dataclasses.asdict(SFACE.recipe) | {"median_cosine": 0, "rare_cosine": 0.35} | changes
    )
    network.with_suffix(".json").write_text(json.dumps(manifest), "utf-8-sig")
    return network.parent


def embedded(embedder, pixels, landmarks):
    grey = pixels if pixels.ndim == 2 else pixels[..., 0]
    features = Embeddings(embedder).features(
        Framed(pixels, [landmarks], grey, Chip(grey)), to_store=False
    )
    return features[:-2], np.exp(features[-1])


def test_sface_is_fed_as_opencv_feeds_it(network):
    rgb = cv2.resize(np.random.default_rng(1).integers(0, 256, (20, 20, 3), np.uint8), (200, 200))
    landmarks = np.array([(78, 80), (121, 86), (101, 108), (77, 127), (114, 133)], float)
    peer = cv2.FaceRecognizerSF.create(str(network), "")
    row = np.array([[50, 50, 100, 100, *landmarks.ravel(), 1]], np.float32)
    expected = peer.feature(peer.alignCrop(rgb[..., ::-1].copy(), row)).ravel()
    ours, _ = embedded(*survey(with_manifest(network)).embedders, rgb, landmarks)
    assert ours == pytest.approx(expected / np.linalg.norm(expected), abs=1e-3)


def test_a_manifest_sets_channels_and_scaling(network):
    (plain,) = survey(with_manifest(network)).embedders
    (own,) = survey(with_manifest(network, channels="bgr", mean=[2, 0, 0], std=[2, 1, 1])).embedders
    (recalibrated,) = survey(with_manifest(network, rare_cosine=0.4)).embedders
    given, meant = (np.full((112, 112, 3), c, np.uint8) for c in ((10, 20, 30), (14, 20, 10)))
    assert own.run(given) == pytest.approx(plain.run(meant))
    assert own.fingerprint != plain.fingerprint == recalibrated.fingerprint


def test_an_own_embedder_wins_and_the_known_one_stays(network, shared, weighted):
    folder = with_manifest(network, rare_cosine=0.4)
    for model in (YUNET, SFACE):
        (folder / model.file).symlink_to(shared / "models" / model.file)
    vision = Vision(folder)
    own = vision.choose(Framing.DETECT, Features.AUTO).extractor
    known = weighted.choose(Framing.DETECT, Features.AUTO).extractor
    assert len(own.population.means) == 1 < len(known.population.means)
    assert vision.named(known.name).extractor.name == known.name
    with pytest.raises(ExtractorMissing, match="no embedder with the fingerprint"):
        weighted.named(own.name)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"input_size": 96}, "does not fit"),
        ({"output_size": 512}, "gives 128 numbers"),
        ({"channels": "grey"}, "channels"),
        ({"chanels": "bgr"}, "chanels"),
        ({"landmarks": [None] * 5}, "two different points"),
        ({"rare_cosine": 0}, "median_cosine < rare_cosine"),
        ({"nuisance": [[1, 2]]}, "must have 128 numbers"),
        ({"std": [0, 1, 1]}, "std must be positive"),
    ],
)
def test_a_wrong_manifest_is_named(network, changes, cause):
    with pytest.raises(ExtractorMissing, match=cause):
        Vision(with_manifest(network, **changes))


@pytest.mark.parametrize("file", ["own.onnx", "own.json", "own.npz", YUNET.file, SFACE.file])
def test_a_damaged_file_is_named(network, file):
    folder = with_manifest(network)
    (folder / file).write_bytes(b"\xff<html>")
    with pytest.raises(ExtractorMissing, match=file):
        Vision(folder)


def test_the_rewritten_network_gives_what_the_file_does(shared):
    file = shared / "models" / SFACE.file
    model = onnx.load(file)
    del model.graph.input[1:]
    model.ir_version = 10
    face = np.random.default_rng(0).uniform(0, 255, (1, 3, 112, 112)).astype(np.float32)
    (ours,) = runtime.run(Network(file), face)
    import onnxruntime  # Only now, with its telemetry turned off.

    (plain,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"data": face})
    assert ours == pytest.approx(plain, abs=1e-3)
    assert b"PRelu" not in graphs.prepared(Network(file))


@pytest.mark.parametrize("folder", ["lfw", "london", "yaleb"])
def test_integers_give_nearly_the_embedding_of_floats(shared, weighted, folder):
    pipeline = weighted.choose(Framing.DETECT, Features.AUTO)
    floats = dataclasses.replace(weighted.embedder, network=Network(weighted.embedder.network.file))
    files = sorted(shared.glob(f"data/{folder}/*/*"))
    faces = [
        face
        for file in files[:: len(files) // 6]
        for face in pipeline.find(file.read_bytes()).faces
    ]
    assert weighted.embedder.network.in_integers and len(faces) > 4
    for face in faces:
        (ours, length), (exact, true_length) = (
            embedded(one, face.crop, face.landmarks) for one in (weighted.embedder, floats)
        )
        assert ours @ exact > 0.97 and length == pytest.approx(true_length, abs=0.75)


def test_a_gallery_of_dlibs_keeps_its_extractor(weighted):
    earlier = weighted.named("detect/yunet/neural-3-a47a3f0a01").extractor.earlier
    assert "detect/yunet/neural-1-a47a3f0a01" in earlier


def test_insightfaces_embedder_needs_no_manifest_and_wins(shared, tmp_path):
    for file in (YUNET.file, SFACE.file, f"other/{MBF.file}"):
        (tmp_path / file.rpartition("/")[2]).symlink_to(shared / "models" / file)
    extractor = Vision(tmp_path).choose(Framing.DETECT, Features.AUTO).extractor
    assert extractor.population.means.shape == (32, 512)


def test_a_population_model_that_does_not_belong_is_named(network):
    folder = with_manifest(network)
    with (folder / "own.npz").open("wb") as file:
        population_files.write(
            file, population_files.read(population_files.shipped("sface"))[0], "another"
        )
    with pytest.raises(ExtractorMissing, match=r"own\.npz was fitted for other weights"):
        Vision(folder)
