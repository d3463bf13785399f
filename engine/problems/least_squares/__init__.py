"""The fast path: a linear model under a squared loss."""
