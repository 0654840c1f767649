"""Measuring genuine and impostor scores on held-out people."""
