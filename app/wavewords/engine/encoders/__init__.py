"""The third stage: the words of a series in, one vector out."""
