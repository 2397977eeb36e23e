"""What an owner should hear of at once. Times are UTC without a zone, as the tables hold them."""
