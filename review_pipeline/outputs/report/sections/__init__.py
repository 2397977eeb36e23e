"""The figures behind each section of a page."""
