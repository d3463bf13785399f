"""Maps of where runs end."""
