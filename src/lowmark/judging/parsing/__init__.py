"""Reads a model's reply, repairing only what has one meaning."""
