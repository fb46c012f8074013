"""The second stage: the words, and which of them a descriptor is nearest to."""
