"""The NMF solvers, one algorithm a module, and what they share."""
