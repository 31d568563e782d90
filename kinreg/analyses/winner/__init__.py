"""Is the winner luck? Nested cross-validation, and model averaging."""
