"""Ports, geometry and errors: what every other layer shares."""
