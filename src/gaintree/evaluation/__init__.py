"""Honest scores: cross-validation of a recipe, and a tree on a test table."""
