"""Dagster's side of the product: assets, checks, partitions, the schedule, sensors and the IO manager."""
