"""Learns from recorded frames and their labels: evaluation, the ranker, and realgram's parameters."""
