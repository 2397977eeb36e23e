"""Where pulls come from and where they are kept."""
