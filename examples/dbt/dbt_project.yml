name: chain
profile: chain
require-dbt-version: ">=1.10.8"

flags:
  send_anonymous_usage_stats: false

models:
  chain:
    +materialized: table
