"""The scorer that runs on Snowflake Cortex."""
