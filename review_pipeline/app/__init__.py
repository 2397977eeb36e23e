"""The owner's app: a thin front over actions/ and queries/, as the command line is."""
