"""Signing operators in to the console with OpenID Connect."""
