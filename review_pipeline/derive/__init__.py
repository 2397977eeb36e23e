"""The rows of each derived table, and the fingerprints that tell when they are out of date."""
