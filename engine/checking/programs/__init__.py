"""Debugs a student's own program: runs it once, then judges short replays of its loop."""
