"""A machine-learning backend for Label Studio: pre-labels go out, and annotations come back as labels."""
