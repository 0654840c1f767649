"""Fitted models as bytes: claiming a refit, publishing its result and caching it in Redis."""
