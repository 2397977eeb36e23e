chain:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: chain.duckdb  # dbt's own file. Never name the home's reviews.duckdb, whose lock our runs need.
