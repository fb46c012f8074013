"""The last stage: features in, a score for each class out."""
