"""One printed page for the monthly meeting."""
