"""Runs: the loop that takes the steps, and the history that they make."""
