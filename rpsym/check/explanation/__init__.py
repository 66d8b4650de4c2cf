"""What a reader is told of a proof: the facts that it rests on, and its working. No verdict depends on it."""
