"""The review-pipeline command."""
