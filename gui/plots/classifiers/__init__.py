"""A classifier's probabilities, boundaries and mistakes."""
