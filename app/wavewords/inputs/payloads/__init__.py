"""Series in JSON."""
