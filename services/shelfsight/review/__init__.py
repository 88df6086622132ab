"""Asks people for the labels that would teach most, and for a second look at those that seem wrong."""
