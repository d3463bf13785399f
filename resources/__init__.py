"""Lessons, landscapes and the icon."""
