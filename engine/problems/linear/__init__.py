"""The algebra of a linear model: its basis, QR reduction, scaling and written form."""
