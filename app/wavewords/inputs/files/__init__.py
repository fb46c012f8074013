"""Uploaded files. `upload` tells their kind, and hands each to its reader."""
