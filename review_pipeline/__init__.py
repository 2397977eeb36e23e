"""Keep and understand a business's Google reviews."""

import os

# Libraries read these as they are imported, so they are set before anything else loads.
os.environ.setdefault("DAGSTER_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
