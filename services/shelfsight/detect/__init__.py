"""Finds products, visible empty shelf and obstructions, without knowing any names."""
