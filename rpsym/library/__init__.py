"""Rules that follow from the axioms. None is trusted: a proof that uses one carries a proof of it."""
