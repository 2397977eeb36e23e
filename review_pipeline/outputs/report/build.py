"""The reports as folders: the whole home's, each group's, and filtered ones."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from filelock import FileLock

from review_pipeline.common.errors import UserError
from review_pipeline.common.files import write_atomically
from review_pipeline.common.problems import Problem
from review_pipeline.config.home import Home
from review_pipeline.outputs.group_files import GroupFiles
from review_pipeline.outputs.report.files import has_other_brand, report_files, report_folder
from review_pipeline.outputs.report.month.paths import month_in_path, month_path
from review_pipeline.outputs.report.period import Period
from review_pipeline.outputs.report.rendering import Report
from review_pipeline.queries.months import Month
from review_pipeline.queries.places import folder_name
from review_pipeline.queries.scope import Scope
from review_pipeline.queries.view import View
from review_pipeline.reviews.groups import group_folder_name
from review_pipeline.reviews.health import Health


def build_report(
    view: View,
    health: Mapping[str, Health],
    *,
    place_ids: Sequence[str] = (),
    since: date | None = None,
    until: date | None = None,
    changed: Collection[str] | None = None,
) -> Path:
    """Writes a report, and returns its first page. Only the full report brings every group's files up to date.

    `changed` says that nothing but these places has changed since the last full report, so other pages stay.
    """
    home, scope, group_files = view.home, view.scope, GroupFiles(view.home, view.warehouse)
    home.data.mkdir(parents=True, exist_ok=True)
    with FileLock(home.data / "report.lock"), view.warehouse.at_work():
        if place_ids or since or until:
            report = Report(view, health, place_ids, Period(since, until))
            dates = [f"{name}-{day}" for name, day in (("since", since), ("until", until)) if day]
            return _write(group_files, scope, _filtered_folder(home, scope, report, dates), report)
        if scope.group:
            return _write(group_files, scope, report_folder(home, scope.group), Report(view, health))
        # Deleting comes first, so that a place leaves a client's folder even if no page can be made.
        deleted, failures = group_files.delete_stale()
        # The groups come before the overview, which links to them.
        for each in (*map(view.of_group, view.groups), view):
            folder = report_folder(home, each.scope.group)
            only = changed if (folder / "index.html").exists() and not deleted else None
            if only is not None and not any(map(each.scope.holds, only)):
                continue
            report = Report(each, health)
            rebranded = [path for path in folder.glob("months/*.html") if has_other_brand(path, report.brand.digest)]
            months = (month_in_path(path) for path in (*deleted, *rebranded) if path.parent.parent == folder)
            try:
                _write(group_files, each.scope, folder, report, only)
                for month in filter(None, months) if report.selection.subjects else ():
                    _write_month(group_files, each.scope, folder, report, month)
            except _Unwritable as failure:
                failures.append(failure)
        if failures:
            raise failures[0]
    return home.report_file


def build_month(view: View, health: Mapping[str, Health], month: Month, *, place_ids: Sequence[str] = ()) -> Path:
    """Writes a month's page beside the report of the same places. Only a change of its group or brand redraws it."""
    home, scope, report = view.home, view.scope, Report(view, health, place_ids)
    if not report.selection.subjects:
        raise UserError("A month's page needs a place of your own. Add one, or name one competitor with --place.")
    folder = _filtered_folder(home, scope, report, []) if place_ids else report_folder(home, scope.group)
    with view.warehouse.at_work():
        return _write_month(GroupFiles(home, view.warehouse), scope, folder, report, month)


def _filtered_folder(home: Home, scope: Scope, report: Report, dates: Sequence[str]) -> Path:
    group = [f"group-{group_folder_name(scope.group)}"] if scope.group else []
    places = [folder_name(report.selection.chosen)] if report.selection.chosen else []
    return home.reports / "filtered" / "-".join([*group, *places, *dates])


class _Unwritable(UserError):
    """A file of a report could not be written. That stops its folder, and not the others."""


def _write(
    group_files: GroupFiles, scope: Scope, folder: Path, report: Report, only: Collection[str] | None = None
) -> Path:
    group_files.record(folder, "report", scope)
    written = set()
    for name, content in report.files(only):
        with _changing(folder / name):
            write_atomically(folder / name, content.encode())
        written.add(folder / name)
    with _changing(folder):
        for stale in set(report_files(folder)) - written if only is None else ():
            stale.unlink()
    return folder / "index.html"


def _write_month(group_files: GroupFiles, scope: Scope, folder: Path, report: Report, month: Month) -> Path:
    path, page = folder / month_path(month), report.month_page(month)
    group_files.record(path, "month", scope)
    with _changing(path):
        write_atomically(path, page.encode())
    return path


@contextmanager
def _changing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _Unwritable(
            f"Could not write {path}: {error.strerror}. Fix that and " + Problem.WRITE_REPORT()
        ) from error
