import pytest

from eigengate.client import EigengateError


def test_compress_refuses_a_picture_by_its_header(client):
    # Decoding would find that the pixels are missing.
    with pytest.raises(EigengateError, match="16,777,216") as caught:
        client.compress(b"P5 5000 5000 255\n", rank=1)
    assert caught.value.reason == "PICTURE_TOO_LARGE"
