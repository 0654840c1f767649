"""Commands that start a temporary server and report on it: demo, evaluate and reproduce."""
