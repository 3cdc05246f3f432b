"""Deterministic scorers. The built-in ones register through `check`, as a user's do."""

from lowmark.checks import answers, field, graders, matching, numbers, overlap, shape, tool_calls, vetoes

__all__ = ["answers", "field", "graders", "matching", "numbers", "overlap", "shape", "tool_calls", "vetoes"]
