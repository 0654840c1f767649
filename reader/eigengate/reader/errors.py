"""The reader's errors. No message holds a password, a key or a card's number."""


class ReaderError(Exception):
    """A camera, port, key, card or command cannot be used."""
