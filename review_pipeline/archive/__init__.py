"""The only state besides the settings: its records, the budget, locks and the second copy."""
