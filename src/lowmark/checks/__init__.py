"""Deterministic scorers. The built-in ones register through `check`, as a user's do."""

from lowmark.checks import answers, captions, field, graders, matching, numbers, overlap, shape, tool_calls, vetoes

__all__ = ["answers", "captions", "field", "graders", "matching", "numbers", "overlap", "shape", "tool_calls", "vetoes"]
