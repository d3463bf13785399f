"""Plots against the step number."""
