"""Sentiment, aspects, summaries and phrases from Snowflake Cortex, each paid for once."""
