"""From a camera or a file to the frames that the server tracks faces in."""
