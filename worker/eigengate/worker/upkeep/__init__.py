"""Chores that come due with time: erasure and retention."""
