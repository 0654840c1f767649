"""Background work: refitting galleries whose faces have changed."""
