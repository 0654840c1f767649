"""A model as bytes: a NumPy archive of its arrays, with the rest as JSON. Nothing is pickled."""

import io
import json
from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass
from typing import IO, Any

import numpy as np

from eigengate.recognition.calibration.impostors import Calibration, ImpostorScores
from eigengate.recognition.model import FittedModel
from eigengate.recognition.neural.recognizer import Neural
from eigengate.recognition.pixels.centroids import Centroids
from eigengate.recognition.pixels.correlation import Correlation
from eigengate.recognition.pixels.subspace import Eigenfaces, Parts
from eigengate.recognition.scoring.projection import Projection
from eigengate.recognition.scoring.recognizer import Factors, Templates
from eigengate.recognition.search.index import Index, Sketch
from eigengate.recognition.summary import Summary
from eigengate.recognition.texture.recognizer import BandedTexture
from eigengate.recognition.upgrading import upgraded
from eigengate.vision.extractor import Population

VERSION = 4

# The names are part of the format, so a class keeps its entry when it is renamed.
_RECORDS: dict[str, type] = {
    "Model": FittedModel,
    "Factors": Factors,
    "Templates": Templates,
    "Calibration": Calibration,
    "Strangers": ImpostorScores,
    "Correlation": Correlation,
    "PixelCentroids": Centroids,
    "Texture": BandedTexture,
    "Neural": Neural,
    "Population": Population,
    "View": Projection,
    "Records": Index,
    "Planes": Sketch,
    "Eigenfaces": Eigenfaces,
    "Parts": Parts,
}


def dumps(model: FittedModel) -> bytes:
    out = io.BytesIO()
    dump(model, out)
    return out.getvalue()


def dump(model: FittedModel, file: IO[bytes]) -> None:
    """Writes in order and in pieces, so the file may be a stream."""
    arrays: dict[str, Any] = {}
    names: dict[int, str] = {}
    records = {record: name for name, record in _RECORDS.items()}

    def encode(value: object) -> object:
        if isinstance(value, np.ndarray):
            name = names.setdefault(id(value), f"array{len(names)}")
            arrays[name] = value
            return {"array": name}
        if isinstance(value, Summary):
            return {"summary": asdict(value)}
        if is_dataclass(value):
            members = {field.name: getattr(value, field.name) for field in fields(value)}
            return {"record": records[type(value)], "members": members}
        raise TypeError(f"a model cannot hold {type(value).__name__}")

    document = json.dumps({"version": VERSION, "model": model}, default=encode).encode()
    np.savez(file, document=np.frombuffer(document, np.uint8), **arrays)


def loads(data: bytes) -> FittedModel:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        arrays = dict(archive)
    text = arrays["document"].tobytes()
    version = int(text[len('{"version":') : text.index(b",")])
    if not 1 <= version <= VERSION:
        raise ValueError(f"expected a model of format 1 to {VERSION}, got {version}")
    model: FittedModel = _decoded(text, arrays, version)["model"]
    return model


def _decoded(text: bytes, arrays: Mapping[str, Any], version: int) -> Any:
    def decode(value: dict[str, Any]) -> object:
        if value.keys() == {"array"}:
            return arrays[value["array"]]
        if value.keys() == {"summary"}:
            return Summary.parse(value["summary"])
        if value.keys() == {"record", "members"}:
            name, members = upgraded(value["record"], value["members"], version)
            return _RECORDS[name](**members) if name else members
        return value

    return json.loads(text, object_hook=decode)
