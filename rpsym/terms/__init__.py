"""Terms and relations, kept exactly as written. This package imports nothing else of rpsym."""
