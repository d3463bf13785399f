"""Finds the loop that descends, and its parameters."""
