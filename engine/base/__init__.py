"""Errors, types and numerals, which every other folder uses."""
