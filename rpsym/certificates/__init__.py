"""Proofs as files: write them, and replay them without search."""
