"""How unlike the training series a series is."""
