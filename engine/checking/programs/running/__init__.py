"""Starts the student's Python, and asks it for replays."""
