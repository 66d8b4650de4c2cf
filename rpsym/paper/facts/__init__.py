"""What a paper says: each statement, its role, and where it holds."""
