"""Prepares a run, and scores its cases with checks and judges."""
