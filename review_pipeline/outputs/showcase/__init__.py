"""The picked reviews, as files for a business's website."""
