"""Trains the embedder, which turns a crop into a unit vector."""
