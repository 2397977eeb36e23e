"""A report's folder, and which files in it are ours. The user may keep others among them."""

import re
from pathlib import Path

from review_pipeline.config.home import Home
from review_pipeline.outputs.report.month.paths import LAST_MONTH_PATH
from review_pipeline.reviews.groups import group_folder_name

_OF_A_PLACE = re.compile(r"([a-z0-9]+-)*[0-9a-f]{8}\.html")  # See `ReportPlace.slug`.
_TITLE_ENDING = " · Review report</title>".encode()
_BRAND = re.compile(rb'<meta name="brand" content="(\w+)">')


def report_folder(home: Home, group: str | None) -> Path:
    """The folder of a group's report, or with None that of the whole home's."""
    return home.reports / "groups" / group_folder_name(group) if group else home.reports


def report_files(folder: Path) -> list[Path]:
    """The files in the folder that `Report.files` can give. A page of `report --month` is not among them."""
    of_places = (*folder.glob("locations/*"), *folder.glob("competitors/*"))
    pages = [folder / "index.html", folder / LAST_MONTH_PATH]
    pages += (path for path in of_places if _OF_A_PLACE.fullmatch(path.name))
    shared = (folder / "locations" / name for name in ("report.css", "report.js"))
    return [*filter(is_our_page, pages), *filter(Path.is_file, shared)]


def is_our_page(path: Path) -> bool:
    return _TITLE_ENDING in _head(path)


def has_other_brand(path: Path, digest: str) -> bool:
    """Whether it is a page of ours that was drawn with another `Brand.digest`."""
    found = _BRAND.search(head := _head(path))
    return _TITLE_ENDING in head and (found[1].decode() if found else "") != digest


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as page:
        return page.read(8192)
