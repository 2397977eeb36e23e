"""The Snowflake adapter."""
