"""`dbt-sources`: the tables, declared for a dbt project."""

from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option
from review_pipeline.cli.terminal import tell

if TYPE_CHECKING:
    from review_pipeline.config.home import Home


@click.command("dbt-sources")
@click.option(
    "--from",
    "origin",
    type=click.Choice(["parquet", "snowflake"]),
    help="What dbt reads. Default: snowflake if that is the home's warehouse, else the Parquet copy.",
)
@click.option("--key-prefix", multiple=True, metavar="NAME", help="As given to build_definitions. May be repeated.")
@home_option
def dbt_sources(home: "Home", origin: str | None, key_prefix: tuple[str, ...]) -> None:
    """Print a dbt sources.yml, with descriptions, key tests and freshness."""
    from review_pipeline.outputs.dbt_sources import parquet_sources, snowflake_sources

    warehouse = home.existing().settings.warehouse
    if (origin or warehouse) == "snowflake":
        text = snowflake_sources(home, key_prefix)
    else:
        text = parquet_sources(home, key_prefix)
        if not home.parquet_folder.is_dir():
            tell(f"{home.parquet_folder} does not exist yet. `review-pipeline run --offline` writes it.")
    click.echo(text.encode(), nl=False)  # UTF-8, whatever the platform's default.
