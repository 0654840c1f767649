"""The records of earlier model archives, as today's.

Their neural models are not read: a migration drops them, and the faces' own features serve until
the refit.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from eigengate.recognition.sample import Floats
from eigengate.recognition.scoring.recognizer import Templates
from eigengate.recognition.search import index
from eigengate.recognition.search.index import Index, Keys, Sketch
from eigengate.recognition.texture.recognizer import BandedTexture


def upgraded(name: str, members: dict[str, Any], version: int) -> tuple[str, dict[str, Any]]:
    """Rows of format 2 end with columns that are no longer read. A record with no name stays a
    dictionary, for the one that holds it."""
    if name in ("Index", "Sketch"):
        return "", members
    if name == "Centroids":  # One record served pixels, with one view, and texture with two.
        views, people = members["views"], members["members"]
        if len(views) == 1:
            return "PixelCentroids", {"view": views[0], "members": people}
        return "Texture", {"views": views, "members": people, "usual_cosine": members["kinship"]}
    if version == 1 and name == "Calibration":
        old = members.pop("strangers")
        members["distributions"] = [old if members["impostor"] else replace(old, fewest=12)]
    if version == 1 and name == "Model" and isinstance(members["recognizer"], BandedTexture):
        members |= _with_clarity(members)
    if version < 4 and name == "Model":
        keys, held, _ = (members.pop(part) for part in ("keys", "templates", "names"))
        members |= {"learned_from": keys, "index": _indexed(keys, held)}
    return name, members


def _indexed(keys: Keys, held: Templates | dict[str, Any]) -> Index:
    """Before format 4, a large gallery's rows were low + step × levels, column by column."""
    if isinstance(held, Templates):
        return Index.over(index.records(keys, held, None), None)
    sketch = Sketch(held["sketches"][0]["centre"], held["sketches"][0]["planes"])
    levels, parts = Templates(held["levels"], held["starts"], whole=False), []
    for people in np.array_split(np.arange(len(keys)), len(keys) // 1000 + 1):
        some = levels.of(people)
        rows = held["low"] + held["step"] * some.rows
        parts.append(index.records(keys[people], replace(some, rows=rows), sketch))
    return Index.over(np.concatenate(parts), sketch)


def _with_clarity(model: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew none, so until a refit each template has the least that a face can."""
    factors, calibration = model["factors"], model["calibration"]
    measured = calibration.distributions if calibration.impostor else []
    mean, basis = _widened(factors.mean, 0, 0), _widened(factors.basis, 0, 0)
    return {
        "templates": _rated(model["templates"], 0.45),
        "factors": replace(factors, mean=mean, basis=basis),
        "calibration": replace(calibration, distributions=[*measured, model["recognizer"].prior]),
    }


def _rated(held: Templates | dict[str, Any], clarity: float) -> Templates | dict[str, Any]:
    if isinstance(held, Templates):
        return replace(held, rows=_widened(held.rows, clarity))
    added = {"low": clarity, "step": 0, "levels": 0}
    return held | {name: _widened(held[name], value) for name, value in added.items()}


def _widened(array: Floats, *values: float) -> Floats:
    columns = np.broadcast_to(np.array(values, array.dtype), (*array.shape[:-1], len(values)))
    return np.concatenate([array, columns], axis=-1)
