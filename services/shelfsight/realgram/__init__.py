"""Adds to search what was really labelled on the shelf lately."""
