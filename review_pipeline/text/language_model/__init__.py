"""Drafts and translations by a language model of the user's own: what it is asked, how, and what may be shown."""
