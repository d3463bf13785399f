"""Controls that are used all over the window."""
