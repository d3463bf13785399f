"""Axes, marks and labels in pixels, which know nothing of any one plot."""
