"""Fitting the galleries whose faces have changed, and publishing their models."""
