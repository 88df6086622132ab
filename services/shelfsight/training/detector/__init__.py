"""Trains the detector of products, visible empty shelf and obstructions."""
