"""Turns what the user asks for into changes to the session."""
