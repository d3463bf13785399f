"""Runs from options, for the library and the command line alike."""
