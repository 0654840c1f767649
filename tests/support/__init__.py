"""Real servers for tests to start, and ways to wait for them."""
