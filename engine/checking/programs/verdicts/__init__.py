"""Weighs the evidence, and says what is wrong."""
