"""What a user asks. Nothing here writes, but to keep what it has worked out."""
