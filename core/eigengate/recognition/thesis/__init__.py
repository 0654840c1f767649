"""The thesis's two recognizers, which compare pixels."""
