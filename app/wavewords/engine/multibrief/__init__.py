"""The default method: BRIEF tests on Haar approximations at many scales."""
