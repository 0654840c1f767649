"""The use cases that say who may pass: doors, their rules and decisions, and API keys."""
