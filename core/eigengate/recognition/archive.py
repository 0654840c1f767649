"""A model as bytes: a NumPy archive of its arrays, with the rest as JSON. Nothing is pickled."""

import io
import json
from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass, replace
from typing import IO, Any

import numpy as np

from eigengate.recognition.calibration.impostors import Calibration, ImpostorScores, built_in
from eigengate.recognition.model import Factors, FittedModel, Increment, Learned
from eigengate.recognition.sample import Floats
from eigengate.recognition.scoring.metric import Centroids
from eigengate.recognition.scoring.projection import Projection
from eigengate.recognition.scoring.recognizer import Templates
from eigengate.recognition.search.index import Index, Sketch
from eigengate.recognition.summary import Summary
from eigengate.recognition.thesis.correlation import Correlation
from eigengate.recognition.thesis.subspace import Eigenfaces, Parts
from eigengate.vision.extractor import LEAST_CLARITY, QUALITY_FEATURES, Embedding

VERSION = 2

# The names are part of the format, so a class keeps its entry when it is renamed.
_RECORDS: dict[str, type] = {
    "Model": FittedModel,
    "Increment": Increment,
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


def dumps(model: FittedModel | Increment) -> bytes:
    out = io.BytesIO()
    dump(model, out)
    return out.getvalue()


def dump(model: FittedModel | Increment, file: IO[bytes]) -> None:
    """Writes in order and in pieces, so the file may be a stream."""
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
    np.savez(file, document=np.frombuffer(document, np.uint8), **arrays)


def loads(data: bytes) -> FittedModel:
    model: FittedModel = _whole(data)
    return model


def loads_increment(data: bytes) -> Increment:
    increment: Increment = _whole(data)
    return increment


def load_learned(file: IO[bytes]) -> Learned | None:
    """Reads none of the templates. None for an earlier format, which is not to be built on."""
    with np.load(file, allow_pickle=False) as archive:
        document = json.loads(archive["document"].tobytes())
        if document["version"] != VERSION:
            return None
        members = document["model"]["members"]
        wanted = {field.name: members[field.name] for field in fields(Learned)}
        return Learned(**_decoded(json.dumps(wanted).encode(), archive, VERSION))


def _whole(data: bytes) -> Any:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        arrays = dict(archive)
    text = arrays["document"].tobytes()
    version = int(text[len('{"version":') : text.index(b",")])
    if not 1 <= version <= VERSION:
        raise ValueError(f"expected a model of format 1 to {VERSION}, got {version}")
    return _decoded(text, arrays, version)["model"]


def _decoded(text: bytes, arrays: Mapping[str, Any], version: int) -> Any:
    def decode(value: dict[str, Any]) -> object:
        if value.keys() == {"array"}:
            return arrays[value["array"]]
        if value.keys() == {"summary"}:
            return Summary.parse(value["summary"])
        if value.keys() == {"record", "members"}:
            name, members = value["record"], value["members"]
            return _RECORDS[name](**(_upgraded(name, members) if version == 1 else members))
        return value

    return json.loads(text, object_hook=decode)


def _upgraded(name: str, members: dict[str, Any]) -> dict[str, Any]:
    """A record of format 1, which knew no quality. Until a refit, each template counts as poor."""
    if name == "Centroids":
        del members["texture_weight"]
    elif name == "Calibration":
        old = members.pop("strangers")
        members["distributions"] = [old if members["impostor"] else replace(old, fewest=12)]
    elif name == "Model" and isinstance(centroids := members["recognizer"], Centroids):
        members["templates"] = _rated(
            members["templates"], 1 if centroids.is_pixels else LEAST_CLARITY
        )
        if not centroids.is_pixels:
            factors, calibration = members["factors"], members["calibration"]
            more = (0.0,) * QUALITY_FEATURES
            mean, basis = _widened(factors.mean, *more), _widened(factors.basis, *more)
            members["factors"] = replace(factors, mean=mean, basis=basis)
            measured = calibration.distributions if calibration.impostor else []
            distributions = [*measured, built_in(centroids)]
            members["calibration"] = replace(calibration, distributions=distributions)
    return members


def _rated(held: Templates | Index, quality: float) -> Templates | Index:
    if isinstance(held, Templates):
        return replace(held, rows=_widened(held.rows, quality, quality))
    low, step = _widened(held.low, quality, quality), _widened(held.step, 0, 0)
    return replace(held, levels=_widened(held.levels, 0, 0), low=low, step=step)


def _widened(array: Floats, *values: float) -> Floats:
    columns = np.broadcast_to(np.array(values, array.dtype), (*array.shape[:-1], len(values)))
    return np.concatenate([array, columns], axis=-1)
