"""Real servers for `make test-cluster`. Each listens on 127.0.0.1 alone, and keeps its files in a temporary folder."""
