"""Typed mathematics: parsing, exact derivatives, display and compiling."""
