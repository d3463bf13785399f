"""Small edits to a program, and the search for one that makes it right."""
