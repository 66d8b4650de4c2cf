"""From the tokens of a formula to chains of relations, and from each side to a tree without types."""
