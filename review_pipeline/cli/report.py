"""The `report` and `export` commands."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import FOLDER, home_option

if TYPE_CHECKING:
    from review_pipeline.home import Home


@click.command()
@click.option("--place", "wanted", multiple=True, metavar="ID_OR_NAME", help="Only this place. May be repeated.")
@click.option(
    "--since",
    type=click.DateTime(["%Y-%m-%d", "%Y/%m/%d", "%Y-%m", "%Y"]),
    metavar="YYYY-MM-DD",
    help="Only reviews from this day on, in the place's time zone.",
)
@home_option
def report(wanted: tuple[str, ...], since: datetime | None, home: "Home") -> None:
    """Rebuild the HTML report from the tables, and print its path.

    A report filtered by --place or --since goes under reports/filtered/, and leaves reports/index.html alone.
    """
    from review_pipeline.archive.pulls import known_places
    from review_pipeline.errors import UserError
    from review_pipeline.outputs.report.build import build_report
    from review_pipeline.queries.directory import Directory
    from review_pipeline.queries.health import read_health
    from review_pipeline.services import open_mirror, prepare_home
    from review_pipeline.text.reader import TextReader

    home = prepare_home(home)
    first_day = since.date() if since else None
    if first_day and not 1990 <= first_day.year <= home.clock().year:
        raise UserError(f"--since {first_day} must lie between 1990 and this year.")
    mirror = open_mirror(home)
    mirror.warehouse.prepare()
    place_ids = list(map(Directory.read(home.settings, mirror.warehouse).find, wanted))
    reader = TextReader(home, mirror.archive, mirror.warehouse)
    health = read_health(home, mirror.archive, known_places(home.settings, mirror.archive))
    click.echo(build_report(home, mirror.warehouse, reader, health, place_ids=place_ids, since=first_day))


@click.command()
@click.argument("names", metavar="[TABLE]...", nargs=-1)
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["csv", "xlsx", "parquet"], case_sensitive=False),
    default="xlsx",
    show_default=True,
    help="xlsx for spreadsheets; parquet for BI tools, with every value exact.",
)
@click.option("--output", type=FOLDER, help="The folder to write to. Default: exports/ in the home.")
@home_option
def export(names: tuple[str, ...], file_format: str, output: Path | None, home: "Home") -> None:
    """Write tables to files, one each, and print their paths.

    With no TABLE, every table but raw_pulls. In CSV, text that a spreadsheet would run as a formula or round as a
    number gets a leading apostrophe.
    """
    from review_pipeline.errors import UserError
    from review_pipeline.outputs.export import export_tables
    from review_pipeline.services import open_warehouse

    if not home.settings_file.exists() and not home.data.exists():
        raise UserError(
            f"{home.root} holds nothing to export. Use `run` or `import` first, or name a home with --home."
        )
    for path in export_tables(open_warehouse(home), names, file_format, output or home.root / "exports"):
        click.echo(path)
