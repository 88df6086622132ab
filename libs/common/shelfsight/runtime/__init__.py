"""What every stage runs inside: decoding, retries, dead letters, and acting once on each event."""
