"""Files to upright images. It imports only Pillow, so that a process for it starts quickly."""
