"""Where runs end, over a grid of starts, rates or hyperparameters."""
