"""The value of an expectation."""
