"""Where the faces are in a picture, and which way up."""
