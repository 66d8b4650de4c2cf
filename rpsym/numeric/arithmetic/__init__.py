"""Numbers and matrices of them: exact, enclosed, sampled, or depending on a variable."""
