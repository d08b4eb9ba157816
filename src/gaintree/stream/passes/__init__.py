"""What growth and pruning ask of every chunk, and the sums that come back."""
