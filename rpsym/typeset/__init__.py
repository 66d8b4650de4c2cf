"""Formulas as LaTeX, in the order written. This package imports nothing of rpsym but its terms."""
