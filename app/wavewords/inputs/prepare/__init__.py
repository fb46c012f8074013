"""From recordings to what a model is given: order, gaps, resampling and windows."""
