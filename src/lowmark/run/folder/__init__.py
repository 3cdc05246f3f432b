"""The run folder: writing, reading, signing and replaying it."""
