"""The work behind the assets, joining sources, text analysis and the warehouse. Knows no Dagster."""
