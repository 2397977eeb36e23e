"""The `report` and `export` commands."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import FOLDER, home_option

if TYPE_CHECKING:
    from review_pipeline.home import Home
    from review_pipeline.outputs.scope import Scope
    from review_pipeline.warehouse.base import Warehouse

_group_option = click.option("--group", metavar="NAME", help="Only this group, with nothing of any other.")
_place_option = click.option(
    "--place", "wanted", multiple=True, metavar="ID_OR_NAME", help="Only this place. May be repeated."
)


@click.command()
@_group_option
@_place_option
@click.option(
    "--month",
    metavar="[YYYY-MM]",
    is_flag=False,
    flag_value="last",
    help="One printed page about this month. Without a value, about the month that last ended.",
)
@click.option("--since", metavar="YYYY-MM-DD", help="Only reviews from this day on, in the place's time zone.")
@click.option("--until", metavar="YYYY-MM-DD", help="Only reviews up to and including this day.")
@home_option
def report(
    group: str | None, wanted: tuple[str, ...], month: str | None, since: str | None, until: str | None, home: "Home"
) -> None:
    """Rebuild the HTML report from the tables, and print its path.

    Each group's report is rebuilt too, under reports/groups/; --group rebuilds just one. A report filtered by --place,
    --since or --until goes under reports/filtered/, and a month's page under months/. Both leave the others alone.
    """
    from review_pipeline.archive.pulls import known_places
    from review_pipeline.cli.periods import chosen_days, chosen_month
    from review_pipeline.errors import UserError
    from review_pipeline.outputs.report.build import build_month, build_report
    from review_pipeline.outputs.scope import WHOLE_HOME, Scope
    from review_pipeline.queries.health import read_health
    from review_pipeline.services import open_mirror, prepare_home
    from review_pipeline.text.reader import TextReader

    if month is not None and (since, until) != (None, None):
        raise UserError("--month is a period of its own. Leave out --since and --until, or --month.")
    home = prepare_home(home)
    today = home.clock().astimezone(home.settings.calendar.zone).date()
    if month is None:
        first_day, last_day = chosen_days(since, until, today)
        build = partial(build_report, since=first_day, until=last_day)
    else:
        build = partial(build_month, month=chosen_month(month, today))
    scope = WHOLE_HOME if group is None else Scope.of_group(home.settings, group)
    mirror = open_mirror(home)
    mirror.warehouse.prepare()
    place_ids = _find_places(home, mirror.warehouse, scope, wanted)
    reader = TextReader(home, mirror.archive, mirror.warehouse)
    health = read_health(home, mirror.archive, scope.place_ids or known_places(home.settings, mirror.archive))
    click.echo(build(home, mirror.warehouse, reader, health, group=group, place_ids=place_ids))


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
@_group_option
@_place_option
@click.option(
    "--output", type=FOLDER, help="The folder to write to. Default: exports/, or one in it for the group or the place."
)
@home_option
def export(
    names: tuple[str, ...],
    file_format: str,
    group: str | None,
    wanted: tuple[str, ...],
    output: Path | None,
    home: "Home",
) -> None:
    """Write tables to files, one each, and print their paths.

    With no TABLE, every table but raw_pulls, place_groups and place_competitors. A removed place is left out unless
    --place names it. In CSV, text that a spreadsheet would run as a formula or round as a number gets a leading
    apostrophe.
    """
    from review_pipeline.archive.merges import Merges
    from review_pipeline.errors import UserError
    from review_pipeline.outputs.export import export_tables
    from review_pipeline.outputs.export_rows import scoped_rows, shown_rows
    from review_pipeline.outputs.scope import WHOLE_HOME, Scope
    from review_pipeline.queries.directory import Directory
    from review_pipeline.queries.places import folder_name, list_places
    from review_pipeline.reviews.groups import group_folder_name
    from review_pipeline.services import open_archive, open_warehouse

    if not home.settings_file.exists() and not home.data.exists():
        raise UserError(
            f"{home.root} holds nothing to export. Use `run` or `import` first, or name a home with --home."
        )
    settings, warehouse, merges = home.settings, open_warehouse(home), Merges(open_archive(home))
    scope, folder = WHOLE_HOME if group is None else Scope.of_group(settings, group), home.root / "exports"
    warehouse.prepare()
    if scope.group:
        folder = folder / "groups" / group_folder_name(scope.group)
    if place_ids := _find_places(home, warehouse, scope, wanted, may_be_removed=True):
        scope = Scope.of_places(settings, place_ids, scope.group)
        folder = folder / "places" / folder_name(list_places(settings, warehouse, place_ids))
    if scope.place_ids:
        rows_of = partial(scoped_rows, merges, scope)
    else:
        rows_of = partial(shown_rows, merges, Directory.read(settings, warehouse).removed)
    for path in export_tables(warehouse, names, file_format, output or folder, rows_of):
        click.echo(path)


def _find_places(
    home: "Home", warehouse: "Warehouse", scope: "Scope", wanted: Sequence[str], *, may_be_removed: bool = False
) -> list[str]:
    from review_pipeline.errors import UserError
    from review_pipeline.queries.directory import Directory

    if not wanted:
        return []
    directory = Directory.read(home.settings, warehouse)
    place_ids = list(dict.fromkeys(directory.find(text, may_be_removed=may_be_removed) for text in wanted))
    if outside := [place_id for place_id in place_ids if not scope.holds(place_id)]:
        raise UserError(f"{directory.label(outside[0])} is not in the group {scope.group!r}.")
    return place_ids
