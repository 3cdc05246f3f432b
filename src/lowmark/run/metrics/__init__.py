"""From results to metrics, gates and the summary."""
