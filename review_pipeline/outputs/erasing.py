"""Deleting the files in a home that were written from the tables, and so may hold an erased reviewer."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from review_pipeline.archive.warehouse_erasure import PERSONAL_TABLES
from review_pipeline.common.files import delete
from review_pipeline.config.home import Home
from review_pipeline.outputs.export import exported_places
from review_pipeline.outputs.report.files import is_our_page
from review_pipeline.outputs.showcase.files import delete_showcase
from review_pipeline.queries.schedule import log_file
from review_pipeline.queries.scope import Scope
from review_pipeline.reviews.groups import group_folder_name
from review_pipeline.warehouse.tables import RAW_PULLS, REVIEWS_LOCAL

_PERSONAL_NAMES = {table.name for table in (*PERSONAL_TABLES, RAW_PULLS, REVIEWS_LOCAL)}


def delete_reports(home: Home, place_ids: Collection[str]) -> None:
    """Deletes the pages, packets, caches and Parquet copy. A group that holds none of the places keeps its pages."""
    settings, reports = home.settings, home.reports
    untouched = [name for name in settings.groups if not any(map(Scope.of_group(settings, name).holds, place_ids))]
    spared = {reports / "requests", *(reports / "groups" / group_folder_name(name) for name in untouched)}
    packets = (each for each in reports.glob("evidence/*/") if each.name.startswith(tuple(f"{p}-" for p in place_ids)))
    for place_id in place_ids:
        delete_showcase(home, place_id)
    with FileLock(home.data / "report.lock"), FileLock(home.data / "parquet.lock"):
        pages = (page for page in reports.rglob("*.html") if spared.isdisjoint(page.parents) and is_our_page(page))
        _delete_all([*pages, *packets, home.parquet_folder, home.cache.folder])
    with suppress(FileNotFoundError):
        os.truncate(log_file(home), 0)  # The daemon may have it open.


def delete_exports(home: Home, place_ids: Collection[str]) -> None:
    _delete_all(exports_of(home, place_ids))


def exports_of(home: Home, place_ids: Collection[str]) -> list[Path]:
    """The exports within the home that hold reviews of the places."""
    files = (*_files_in(home.root, home.data), *_files_in(home.data / "withdrawn"))
    named = (path for path in files if path.stem in _PERSONAL_NAMES)
    return sorted(path for path in named if not (exported_places(path) or set()).isdisjoint(place_ids))


def half_written_files(home: Home) -> list[Path]:
    """What writers that were killed have left in the home, and what others are writing just now."""
    return [path for path in _files_in(home.root) if path.name.startswith(".") and path.suffix == ".partial"]


def _files_in(top: Path, skipped: Path | None = None) -> Iterator[Path]:
    """The files below the folder, but not those of hidden folders, or of another home that lies in it."""
    for parent, folders, names in os.walk(top):
        below = ((name, Path(parent, name)) for name in folders if not name.startswith("."))
        folders[:] = [name for name, path in below if path != skipped and not _is_a_home(path)]
        yield from (Path(parent, name) for name in names)


def _is_a_home(folder: Path) -> bool:
    return os.path.exists(Home(folder).settings_file)  # noqa: PTH110 - Path's raises where we may not look


def _delete_all(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path.resolve())
        elif path.exists():
            delete(path)
