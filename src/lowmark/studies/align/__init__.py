"""From a few labels to a better judge, with the gain tested on labels that no choice has seen."""
