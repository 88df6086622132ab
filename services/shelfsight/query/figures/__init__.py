"""Availability, share of shelf, planogram compliance and time to restock."""
