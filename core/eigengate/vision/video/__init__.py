"""Faces followed from frame to frame, and the frames to keep of each."""
