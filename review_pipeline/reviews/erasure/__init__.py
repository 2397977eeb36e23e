"""Erasing a reviewer: how their rows are recognised, and what stands in their place."""
