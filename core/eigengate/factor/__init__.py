"""Low-rank factorizations. docs/factorizations.md shows them.

The functions take one sample a column, as the papers do. The estimators take one sample a row.
"""

try:
    from eigengate.factor.errors import FactorError, NotFittedError
    from eigengate.factor.estimators import NMF, SVD, MetricSVD
    from eigengate.factor.metric import Metric, MetricSVDResult, metric_svd, shrunk_scatter
    from eigengate.factor.nmf import NMFResult, Solver, Stop, nmf, random_start
    from eigengate.factor.nnls import nnls
    from eigengate.factor.rank import optimal_rank
    from eigengate.factor.svd import SVDResult, truncated_svd
except ModuleNotFoundError as error:
    if error.name not in ("numpy", "scipy"):
        raise
    raise ModuleNotFoundError(
        f"eigengate.factor needs the factor extra ({error.name} is missing). "
        "Install Eigengate with it; in a checkout: pip install '.[factor]'",
        name=error.name,
    ) from None

__all__ = [
    "NMF",
    "SVD",
    "FactorError",
    "Metric",
    "MetricSVD",
    "MetricSVDResult",
    "NMFResult",
    "NotFittedError",
    "SVDResult",
    "Solver",
    "Stop",
    "metric_svd",
    "nmf",
    "nnls",
    "optimal_rank",
    "random_start",
    "shrunk_scatter",
    "truncated_svd",
]
