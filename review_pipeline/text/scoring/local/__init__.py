"""The scorer that runs on this machine."""
