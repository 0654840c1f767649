"""Background work: refits, the delivery of events, and upkeep."""
