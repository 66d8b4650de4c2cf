"""Strategies for eigenvalues, functions of symmetric matrices, and norms other than the Euclidean one."""
