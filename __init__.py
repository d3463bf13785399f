"""Descent Lab: a classroom tool and step debugger for gradient descent."""
