"""The loss against one parameter or two."""
