"""The normal form: sums of diagrams. Equal forms have equal values in every dimension."""
