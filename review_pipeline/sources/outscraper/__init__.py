"""Buying pulls: what to ask for, the client, and the purchase itself."""
