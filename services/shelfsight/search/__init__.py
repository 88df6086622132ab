"""Names a crop from the labelled crops nearest to it."""
