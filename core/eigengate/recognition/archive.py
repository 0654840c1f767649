"""A model as bytes: a NumPy archive of its arrays, with the rest as JSON. Nothing is pickled."""

import io
import json
from dataclasses import asdict, fields, is_dataclass
from typing import Any

import numpy as np

from eigengate.recognition.calibration.impostors import Calibration, ImpostorScores
from eigengate.recognition.model import Factors, FittedModel
from eigengate.recognition.scoring.metric import Centroids
from eigengate.recognition.scoring.projection import Projection
from eigengate.recognition.scoring.recognizer import Templates
from eigengate.recognition.search.index import Index, Sketch
from eigengate.recognition.summary import Summary
from eigengate.recognition.thesis.correlation import Correlation
from eigengate.recognition.thesis.subspace import Eigenfaces, Parts
from eigengate.vision.extractor import Embedding

VERSION = 1

# The names are part of the format, so a class keeps its entry when it is renamed.
_RECORDS: dict[str, type] = {
    "Model": FittedModel,
    "Factors": Factors,
    "Templates": Templates,
    "Calibration": Calibration,
    "Strangers": ImpostorScores,
    "Correlation": Correlation,
    "Centroids": Centroids,
    "View": Projection,
    "Index": Index,
    "Sketch": Sketch,
    "Embedding": Embedding,
    "Eigenfaces": Eigenfaces,
    "Parts": Parts,
}
_NAMES = {record: name for name, record in _RECORDS.items()}


def dumps(model: FittedModel) -> bytes:
    arrays: dict[str, Any] = {}
    names: dict[int, str] = {}

    def encode(value: object) -> object:
        if isinstance(value, np.ndarray):
            name = names.setdefault(id(value), f"array{len(names)}")
            arrays[name] = value
            return {"array": name}
        if isinstance(value, Summary):
            return {"summary": asdict(value)}
        if is_dataclass(value):
            members = {field.name: getattr(value, field.name) for field in fields(value)}
            return {"record": _NAMES[type(value)], "members": members}
        raise TypeError(f"a model cannot hold {type(value).__name__}")

    document = json.dumps({"version": VERSION, "model": model}, default=encode).encode()
    out = io.BytesIO()
    np.savez(out, document=np.frombuffer(document, np.uint8), **arrays)
    return out.getvalue()


def loads(data: bytes) -> FittedModel:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        arrays = dict(archive)

    def decode(value: dict[str, Any]) -> object:
        if value.keys() == {"array"}:
            return arrays[value["array"]]
        if value.keys() == {"summary"}:
            return Summary.parse(value["summary"])
        if value.keys() == {"record", "members"}:
            return _RECORDS[value["record"]](**value["members"])
        return value

    document = json.loads(arrays["document"].tobytes(), object_hook=decode)
    if document["version"] != VERSION:
        raise ValueError(f"expected a model of format {VERSION}, got {document['version']}")
    model: FittedModel = document["model"]
    return model
