"""Text in, findings out. `reading` runs the stages: layout, tokens, scope, clauses, mentions and attributes."""
