"""A fit's rows, predictions and weights."""
