"""What a user asks. Nothing here writes."""
