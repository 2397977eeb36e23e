"""The embedded Dagster instance, and runs in this process."""
