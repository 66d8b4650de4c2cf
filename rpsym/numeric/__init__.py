"""The numeric check: terms as written, at concrete sizes. It shares only the term classes with the prover."""
