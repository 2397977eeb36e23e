"""What reviews are and how they change. Pure: no I/O, and time is an argument."""
