"""Trains the detector and the embedder. The only code that imports torch."""
