"""Finds and reads the table in a data file, a workbook or pasted text."""
