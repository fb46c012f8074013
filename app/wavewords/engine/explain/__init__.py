"""Relevance: how much each sample speaks for a class."""
