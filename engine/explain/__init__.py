"""A step's arithmetic, written out."""
