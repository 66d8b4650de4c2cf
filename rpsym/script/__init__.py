"""Derivation scripts: the builder that users call, and the loader that runs their files."""
