telemetry:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 4
  pools:
    default_limit: 1  # One dbt build at a time, since DuckDB admits one writer.
