"""Each module is one part of the app, and lists its `ROUTES`."""
