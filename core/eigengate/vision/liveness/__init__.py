"""Whether a face is a living one, and no print or screen."""
