"""Strategies for functions, sequences and ranges. `plans` puts them in order."""
