"""Says how a run is going, and why."""
