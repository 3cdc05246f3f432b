"""Sends a question to a model, within the cache, the rate limit and the budget."""
