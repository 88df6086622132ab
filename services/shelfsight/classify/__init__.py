"""Sorts whole photos into the classes that a model was trained on."""
