"""Follows each pack from frame to frame, so that its name holds steady."""
