"""From trees to terms, and from links to steps."""
