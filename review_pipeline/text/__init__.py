"""Sentences, keywords, aspects and sentiment."""
