"""What is sent to the owner."""
