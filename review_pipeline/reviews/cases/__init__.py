"""Disputes with Google, replayed from what the owner recorded and what the pulls show."""
