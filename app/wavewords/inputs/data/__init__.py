"""Recordings and series with their labels: raw, with their own times and units."""
