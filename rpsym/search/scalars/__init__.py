"""Strategies for relations between scalars."""
