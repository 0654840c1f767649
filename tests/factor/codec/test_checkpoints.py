from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest

from eigengate.factor.codec import Factorization, compress, decompress

PIXELS = np.random.default_rng(0).integers(0, 256, (32, 32), np.uint8)


@pytest.mark.parametrize("target", [{"rank": 4}, {"psnr": 20}, {"max_bytes": 400}])
@pytest.mark.parametrize("method", Factorization)
def test_a_checkpoint_stops_its_own_call_only(method, target):
    data = compress(PIXELS, method, **target).data
    for work in partial(compress, PIXELS, method, **target), partial(decompress, data):
        with pytest.raises(TimeoutError):
            work(checkpoint=Mock(side_effect=[None, None, TimeoutError]))
        work()
