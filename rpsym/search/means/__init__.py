"""Strategies for expectations."""
