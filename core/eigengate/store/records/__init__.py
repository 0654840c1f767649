"""The queries for each kind of record, which take a connection and return frozen dataclasses."""
