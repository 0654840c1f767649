"""Each RPC as a value that either transport can run, and the parsing of its reply."""
