"""The axioms, which `kernel.axioms` lists. Each states one inference: it lists premises and builds conclusions.

A premise with a free index is meant for every value of it, and one with a random symbol almost surely.
"""
