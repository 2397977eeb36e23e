# For `dagster dev` in this checkout. `review-pipeline ui` writes its own, under data/dagster/.
telemetry:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 4
