"""Takes frames in, judges them, and lines them up with their camera's view."""
