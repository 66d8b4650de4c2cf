"""The value of a term at given values, and whether a relation holds there."""
