"""Keeps each shelf's state and history, and answers questions about them."""
