"""What the program writes: experiments, histories, scripts and data."""
