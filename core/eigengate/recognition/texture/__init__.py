"""Recognition by texture, which needs no weights."""
