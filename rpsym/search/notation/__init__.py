"""From normal forms back to terms, as a person would write them."""
