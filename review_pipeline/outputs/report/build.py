"""The reports as folders: the whole home's, each group's, and filtered ones."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from pathlib import Path

from filelock import FileLock

from review_pipeline.errors import UserError
from review_pipeline.files import write_atomically
from review_pipeline.home import Home
from review_pipeline.outputs.report.month.paths import month_path
from review_pipeline.outputs.report.period import Period
from review_pipeline.outputs.report.rendering import Report
from review_pipeline.outputs.scope import WHOLE_HOME, Scope
from review_pipeline.queries.months import Month
from review_pipeline.queries.places import folder_name
from review_pipeline.reviews.groups import group_folder_name
from review_pipeline.reviews.health import Health
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse.base import Warehouse


def build_report(
    home: Home,
    warehouse: Warehouse,
    reader: TextReader,
    health: Mapping[str, Health],
    *,
    group: str | None = None,
    place_ids: Sequence[str] = (),
    since: date | None = None,
    until: date | None = None,
) -> Path:
    """Returns the first page. The full report brings every group's up to date; a filtered one leaves them all alone."""
    scope = WHOLE_HOME if group is None else Scope.of_group(home.settings, group)
    report_for = partial(Report, home, warehouse, reader, health)
    home.data.mkdir(parents=True, exist_ok=True)
    with FileLock(home.data / "report.lock"), warehouse.at_work():
        if place_ids or since or until:
            report = report_for(scope, place_ids, Period(since, until))
            dates = [f"{name}-{day}" for name, day in (("since", since), ("until", until)) if day]
            return _write(_filtered_folder(home, scope, report, dates), report.files())
        if scope.group:
            return _write(_folder_of(home, scope.group), report_for(scope).files())
        failures = []
        # The groups come first, since the overview links to them.
        for each in (*(Scope.of_group(home.settings, name) for name in home.settings.groups), WHOLE_HOME):
            try:
                _write(_folder_of(home, each.group), report_for(each).files())
            except _Unwritable as failure:
                failures.append(failure)
        _remove_former_groups(home)
        if failures:
            raise failures[0]
    return home.reports / "index.html"


def build_month(
    home: Home,
    warehouse: Warehouse,
    reader: TextReader,
    health: Mapping[str, Health],
    month: Month,
    *,
    group: str | None = None,
    place_ids: Sequence[str] = (),
) -> Path:
    """One file, beside the report of the same places. Only the same command writes it again."""
    scope = WHOLE_HOME if group is None else Scope.of_group(home.settings, group)
    report = Report(home, warehouse, reader, health, scope, place_ids)
    if not report.selection.subjects:
        raise UserError("A month's page needs a place of your own. Add one, or name one competitor with --place.")
    folder = _filtered_folder(home, scope, report, []) if place_ids else _folder_of(home, scope.group)
    path, page = folder / month_path(month), report.month_page(month)
    with _changing(path):
        write_atomically(path, page.encode())
    return path


def _filtered_folder(home: Home, scope: Scope, report: Report, dates: Sequence[str]) -> Path:
    group = [f"group-{group_folder_name(scope.group)}"] if scope.group else []
    places = [folder_name(report.selection.chosen)] if report.selection.chosen else []
    return home.reports / "filtered" / "-".join([*group, *places, *dates])


class _Unwritable(UserError):
    """It stops one folder, and not the others."""


def _folder_of(home: Home, group: str | None) -> Path:
    return home.reports / "groups" / group_folder_name(group) if group else home.reports


def _write(folder: Path, files: Iterable[tuple[str, str]]) -> Path:
    written = set()
    for name, content in files:
        with _changing(folder / name):
            write_atomically(folder / name, content.encode())
        written.add(folder / name)
    for pattern in ("locations/*.html", "competitors/*.html", "locations/report.css", "locations/report.js"):
        for stale in set(folder.glob(pattern)) - written:
            with _changing(stale):
                stale.unlink()
    return folder / "index.html"


def _remove_former_groups(home: Home) -> None:
    current = {_folder_of(home, name) for name in home.settings.groups}
    for folder in set(home.reports.glob("groups/*/")) - current:
        # One that no group could be named for, such as "north copy", is the user's.
        if folder.name == group_folder_name(folder.name) and not folder.is_symlink():
            with _changing(folder):
                shutil.rmtree(folder)


@contextmanager
def _changing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _Unwritable(
            f"Could not write {path}: {error.strerror}. Fix that and run `review-pipeline report`."
        ) from error
