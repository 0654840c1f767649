"""Fitting a model of a gallery, calibrating it and matching against it. No I/O."""
