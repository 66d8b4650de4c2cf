"""Look for values at which a statement fails. Nothing here is trusted: `numeric.verify` confirms what it finds."""
