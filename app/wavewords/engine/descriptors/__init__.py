"""The first stage: a series in, a description of the window around each keypoint out."""
