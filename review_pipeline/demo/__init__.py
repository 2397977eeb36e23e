"""An invented practice, to try the product with no account."""
