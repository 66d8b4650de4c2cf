"""Shapes, from what the paper states, from use and from fonts."""
