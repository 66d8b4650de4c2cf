"""The value of a minimum."""
