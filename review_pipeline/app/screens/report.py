"""The report's own pages, at the paths that they have in its folder. Each is built when it is asked for."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from starlette.responses import Response

from review_pipeline.app.routing import get
from review_pipeline.app.templating import templates
from review_pipeline.app.visit import NotFound, Visit
from review_pipeline.archive.budget import Budget
from review_pipeline.archive.pulls import known_places
from review_pipeline.outputs.report.rendering import Report
from review_pipeline.outputs.scope import WHOLE_HOME, Scope
from review_pipeline.queries.health import read_health
from review_pipeline.reviews.groups import group_folder_name
from review_pipeline.reviews.health import GRACE, Health
from review_pipeline.text.reader import TextReader

_LARGE_FROM = 12


class _HealthOnDemand(Mapping[str, Health]):
    """Each answer replays a place's history."""

    def __init__(self, visit: Visit) -> None:
        self._visit, self._known = visit, dict[str, Health]()

    def __getitem__(self, place_id: str) -> Health:
        if place_id not in self._known:
            home = self._visit.home
            # Places that come from files date each other.
            is_pulled = place_id in home.settings.tracked and not home.settings.offline
            imported = (each for each in self if home.settings.offline or each not in home.settings.tracked)
            self._known |= read_health(home, self._visit.archive, [place_id] if is_pulled else {place_id, *imported})
        return self._known[place_id]

    def __iter__(self) -> Iterator[str]:
        return iter(known_places(self._visit.home.settings, self._visit.archive))

    def __len__(self) -> int:
        return len(list(iter(self)))


def first_page(visit: Visit) -> Response:
    if visit.is_empty:
        return visit.redirect("/setup")
    is_first_run = bool(visit.jobs) and not (visit.home.reports / "index.html").exists()
    return visit.redirect("/activity" if is_first_run else "/report/index.html")


def page_of_place(visit: Visit) -> Response:
    return visit.redirect(f"/report/{_report(visit, WHOLE_HOME).path_of(visit.path['place_id']) or 'index.html'}")


def page(visit: Visit) -> Response:
    scope, settings = WHOLE_HOME, visit.home.settings
    if folder := visit.path.get("group"):
        if not (name := next((name for name in settings.groups if group_folder_name(name) == folder), None)):
            raise NotFound("This group was renamed or deleted.")
        scope = Scope.of_group(settings, name)
    if visit.is_empty:
        return visit.redirect("/setup")
    name = visit.path["name"]

    def build() -> str | None:
        return _report(visit, scope).page(name)

    # Only a page about every place costs more in a larger home.
    is_large = len(scope.place_ids or known_places(settings, visit.archive)) >= _LARGE_FROM
    is_kept = is_large and not name.startswith(("locations/", "competitors/"))
    if (text := visit.site.kept_page((folder, name, *_state(visit)), build) if is_kept else build()) is None:
        raise NotFound("The report has no such page. The place may have been renamed or removed.")
    frame: Any = templates().get_template("frame.html").module
    return visit.html(text.replace("<!--bar-->", frame.bar(), 1).replace("<!--notices-->", frame.notices(), 1))


def _state(visit: Visit) -> tuple[Hashable, ...]:
    """Changes with any action or setting, any purchase, any round of runs, and as soon as a Friday is overdue."""
    home, now = visit.home, visit.home.clock()
    written = (path.exists() and path.stat().st_mtime_ns for path in (home.settings_file, home.reports / "index.html"))
    purchases = len(visit.archive.names(Budget(home, visit.archive).folder))
    weeks = map(home.settings.calendar.week_of, (now, now - GRACE))
    return home.root, visit.site.action_count, purchases, *written, *weeks


def _report(visit: Visit, scope: Scope) -> Report:
    reader = TextReader(visit.home, visit.archive, visit.warehouse)
    return Report(visit.home, visit.warehouse, reader, _HealthOnDemand(visit), scope, templates=templates())


ROUTES = [
    get("/", first_page),
    get("/report", first_page),
    get("/report/of/{place_id}", page_of_place),
    get("/report/groups/{group}/{name:path}", page),
    get("/report/{name:path}", page),
]
