"""Finding the user's keywords in a text."""
