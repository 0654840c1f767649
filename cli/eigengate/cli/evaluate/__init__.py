"""The Python interface for measuring accuracy: load a protocol, and run it through a server."""
