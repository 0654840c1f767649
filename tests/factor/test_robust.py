import numpy as np
import pytest

from eigengate.factor.robust import RobustCoder


def samples(size, rank=12, noise=0.02):
    rng = np.random.default_rng(1)
    basis = np.linalg.qr(rng.normal(size=(size, rank)))[0].T
    Z = rng.normal(size=(4, rank)) @ basis * np.sqrt(size / rank)
    return basis.astype(np.float32), (Z + noise * rng.normal(size=Z.shape)).astype(np.float32)


def covers(basis, Z):
    return RobustCoder(basis).covers(Z, Z @ basis.T)


@pytest.mark.parametrize("size", [1500, 7001])
@pytest.mark.parametrize("value", [-3, 3])
@pytest.mark.parametrize("scale", [0.01, 255])
def test_finds_the_covered_entries_of_the_covered_row(size, value, scale):
    basis, Z = samples(size)
    hidden = np.zeros(size, bool)
    hidden[size // 5 : size // 2] = True
    Z[2, hidden] = value
    found = covers(basis, Z * scale)
    assert list(found) == [2]
    assert found[2][hidden].all()
    assert found[2][~hidden].mean() < 0.05


@pytest.mark.parametrize("noise", [0, 0.02, 5])
def test_even_noise_is_no_cover(noise):
    assert covers(*samples(3000, noise=noise)) == {}


def test_zero_rows_and_no_rows_have_no_cover():
    basis, Z = samples(3000)
    assert covers(basis, 0 * Z) == covers(basis, Z[:0]) == {}


def test_short_samples_are_left_whole():
    basis, Z = samples(128)
    Z[:, :40] = 9
    assert covers(basis, Z) == {}
