"""What a judge is asked: the base, the registry, and a module for each kind of rubric."""
