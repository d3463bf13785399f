"""Compares a student's printed numbers with the right ones, and names the mistake."""
