"""numpy in, numpy out: series -> descriptor -> codebook -> encoder -> classifier."""
