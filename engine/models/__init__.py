"""Models, losses and penalties, written as equations."""
