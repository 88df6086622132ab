"""Losses, sampling and relabelling for classes of very unequal size, shared by the classifier and the embedder."""
