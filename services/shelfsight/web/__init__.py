"""The web page, its JSON API, and the backend for Label Studio."""
