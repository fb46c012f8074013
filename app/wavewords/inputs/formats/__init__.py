"""Bytes or JSON, as typed tables or arrays. There is a file for each format, and none sees a model."""
