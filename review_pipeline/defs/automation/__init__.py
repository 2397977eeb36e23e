"""What starts runs unasked."""
