"""Weigh the prover's answer against the numeric check's, and assign the verdict."""
