import pytest
from PIL import Image

from eigengate.vision.extractors import Vision


@pytest.fixture(scope="session")
def weighted(shared):
    return Vision(shared / "models")


@pytest.fixture(params=["cascade", "yunet"])
def vision(request):
    return Vision(None) if request.param == "cascade" else request.getfixturevalue("weighted")


@pytest.fixture(scope="session")
def heads(orl):
    """Six people's ORL pictures, which the face fills."""
    return [Image.open(orl[person][0]) for person in ("s1", "s2", "s4", "s5", "s6", "s7")]
