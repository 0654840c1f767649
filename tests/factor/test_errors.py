import pickle

from eigengate.factor.errors import FactorError


def test_an_error_crosses_a_process_boundary():
    error = pickle.loads(pickle.dumps(FactorError("RANK_TOO_LARGE", "too large")))
    assert (error.reason, str(error)) == ("RANK_TOO_LARGE", "too large")
