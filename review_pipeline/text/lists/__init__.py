"""The lists that users edit, and the presets that they start from."""
