"""The one settings type, and its parsing."""
