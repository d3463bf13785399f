"""Everything that computes. Nothing in this package imports Qt."""

VERSION = "1.0.0"
