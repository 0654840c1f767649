"""The networks whose weights Eigengate knows by name and checksum."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Literal

Point = tuple[float, float]
Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Network:
    """An ONNX file, and how it is run.

    is_yunet: gives it the input and outputs that `yunet` describes.
    in_integers: runs most of a MobileNet in 8 bits; see `integers`.
    """

    file: Path
    is_yunet: bool = False
    in_integers: bool = False


@dataclass(frozen=True)
class Recipe:
    """How an embedder wants a face.

    `landmarks` says where the eyes, the nose and the mouth's corners go, each pair from the
    picture's left to its right. One that is None takes no part in the alignment.
    """

    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    input_size: int
    output_size: int
    landmarks: tuple[Point | None, Point | None, Point | None, Point | None, Point | None]
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: Triple = (0.0, 0.0, 0.0)
    std: Triple = (1.0, 1.0, 1.0)

    def __post_init__(self) -> None:
        if not 16 <= self.input_size <= 1024:
            raise ValueError(f"input_size must be 16 to 1024, not {self.input_size}")
        if len(set(self.landmarks) - {None}) < 2:
            raise ValueError("landmarks must hold at least two different points")
        if min(self.std) <= 0:
            raise ValueError("std must be positive")


@dataclass(frozen=True)
class KnownModel:
    """An embedder has a `recipe`, and names the `population` model that is shipped for it."""

    name: str
    file: str
    sha256: str
    repository: str | None
    role: Literal["detector", "embedder", "liveness"]
    licence: str
    recipe: Recipe | None = None
    population: str = ""
    in_integers: bool = False


def _known() -> Iterator[KnownModel]:
    arcface = Recipe(
        input_size=112,
        output_size=128,
        landmarks=(
            (38.2946, 51.6963),
            (73.5318, 51.5014),
            (56.0252, 71.7366),
            (41.5493, 92.3655),
            (70.7299, 92.2041),
        ),
    )
    yield KnownModel(
        name="yunet",
        file="face_detection_yunet_2023mar.onnx",
        sha256="8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
        repository="opencv/face_detection_yunet",
        role="detector",
        licence="MIT",
    )
    # It is never pulled, so whoever put it in a folder wants it used.
    yield KnownModel(
        name="w600k_mbf",
        file="w600k_mbf.onnx",
        sha256="9cc6e4a75f0e2bf0b1aed94578f144d15175f357bdc05e815e5c4a02b319eb4f",
        repository=None,
        role="embedder",
        licence="non-commercial research only",
        recipe=replace(arcface, output_size=512, mean=(127.5,) * 3, std=(127.5,) * 3),
        population="w600k_mbf",
    )
    sface = KnownModel(
        name="sface",
        file="face_recognition_sface_2021dec_int8bq.onnx",
        sha256="fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
        repository="opencv/face_recognition_sface",
        role="embedder",
        licence="Apache-2.0",
        recipe=arcface,
        population="sface",
        in_integers=True,
    )
    yield sface
    yield KnownModel(
        name="minifasnet",
        file="minifasnet_v2.onnx",
        sha256="b32929adc2d9c34b9486f8c4c7bc97c1b69bc0ea9befefc380e4faae4e463907",
        repository="yakhyo/uniface-weights",
        role="liveness",
        licence="Apache-2.0",
    )
    # The same network before its weights were quantized, at four times the size.
    yield replace(
        sface,
        name="sface-float",
        file="face_recognition_sface_2021dec.onnx",
        sha256="0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
        repository=None,
        in_integers=False,
    )
    yield KnownModel(
        name="dlib",
        file="dlib_face_resnet.onnx",
        sha256="bc665403b4a609f1e7f25def6ea6348be1f0af214b014fa4420ef60c77d5435d",
        repository=None,
        role="embedder",
        licence="public domain",
        recipe=Recipe(
            input_size=150,
            output_size=128,
            # The nose swings as a head turns, and this network does better without it.
            landmarks=((45.8, 42.2), (103.2, 42.2), None, (49.7, 100.0), (99.3, 100.0)),
        ),
        population="dlib",
    )


KNOWN_MODELS = {model.name: model for model in _known()}
"""Of two embedders in one folder, the earlier serves new galleries."""
