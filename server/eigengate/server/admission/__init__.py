"""What a call passes before its handler runs: its key, its scope and its lane."""
