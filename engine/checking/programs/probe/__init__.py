"""The part that runs inside the student's Python: 3.9 or later, with the standard library alone."""
