"""Worked steps, rules and the paths of rows: data, with no formatting."""
