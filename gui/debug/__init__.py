"""The debugger for a student's own program. It is imported on first use."""
