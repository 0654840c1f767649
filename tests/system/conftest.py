import pytest

from tests.support.faces import THESIS


@pytest.fixture(params=["svd", "nmf"])
def method(request):
    return request.param


@pytest.fixture
def gallery(client, gallery_name, method):
    """An empty gallery on the shared server, once for each of the thesis's recognizers."""
    yield client.create_gallery(gallery_name, method=method, **THESIS)
    client.delete_gallery(gallery_name)
