"""Tables, and the rows and columns of one that a fit uses."""
