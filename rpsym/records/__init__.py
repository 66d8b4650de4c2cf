"""What was claimed and what was found, as plain data."""
