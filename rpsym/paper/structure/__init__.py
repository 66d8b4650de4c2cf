"""The outline of a paper: its formulas, its sentences and the blocks that hold them."""
