"""Strategies for equations, inverses, ranks and definiteness."""
