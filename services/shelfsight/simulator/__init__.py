"""Invented products and rendered shelves with exact ground truth, for training, the demo and benchmarks."""
