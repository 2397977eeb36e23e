"""Sentiment and aspects, from either scorer, each text once."""
