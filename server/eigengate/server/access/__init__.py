"""Doors: a small layer of policy above recognition."""
