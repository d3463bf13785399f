"""Lessons, landscapes, sample data and the icon."""
