"""What users enter, kept in the blob store. The index and the state are made from it."""
