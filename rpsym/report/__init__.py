"""Results as LaTeX documents: audit reports, and fragments for a paper."""
