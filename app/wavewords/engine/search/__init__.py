"""Choosing the options of the published methods by cross-validation."""
