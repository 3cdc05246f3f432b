"""Finds, imports and identifies the code that a config names: checks, rubric kinds and metrics."""
