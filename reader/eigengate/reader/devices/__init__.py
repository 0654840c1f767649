"""The card reader, the panel and the relay."""
