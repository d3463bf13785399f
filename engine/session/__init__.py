"""What the window shows, with no Qt: the current run, the cursor, pins and breakpoints."""
