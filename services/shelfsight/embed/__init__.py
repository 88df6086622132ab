"""Turns crops into unit vectors."""
