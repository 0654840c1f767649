"""From the bytes of a picture to the features of its faces."""
