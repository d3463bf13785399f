"""The tabs beside the loss curve."""
