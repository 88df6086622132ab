"""The JSON API behind the page. Every route is under /api/{company}."""
