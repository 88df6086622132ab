"""A shelf as rows of positions, each with the product that belongs there."""
