"""Recognition by grey levels, as in the thesis."""
