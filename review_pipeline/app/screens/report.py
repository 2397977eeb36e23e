"""The report's own pages, at the paths that they have in its folder. Each is built when it is asked for."""

from collections.abc import Iterator, Mapping

from starlette.responses import Response

from review_pipeline.app.routing import get
from review_pipeline.app.templating import templates
from review_pipeline.app.visit import NotFound, Visit
from review_pipeline.archive.pulls import known_places
from review_pipeline.outputs.report.rendering import Report
from review_pipeline.outputs.scope import WHOLE_HOME, Scope
from review_pipeline.queries.health import read_health
from review_pipeline.reviews.groups import group_folder_name
from review_pipeline.reviews.health import Health


class _HealthOnDemand(Mapping[str, Health]):
    """So that a location's page asks the archive about that place alone."""

    def __init__(self, visit: Visit) -> None:
        self._visit, self._known = visit, dict[str, Health]()

    def __getitem__(self, place_id: str) -> Health:
        if place_id not in self._known:
            settings, wanted = self._visit.home.settings, {place_id}
            if settings.offline or place_id not in settings.tracked:  # Places that come from files date each other.
                wanted.update(each for each in self if settings.offline or each not in settings.tracked)
            self._known |= read_health(self._visit.home, self._visit.archive, wanted, keep=True)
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
    if (text := _report(visit, scope).page(visit.path["name"])) is None:
        raise NotFound("The report has no such page. The place may have been renamed or removed.")
    return visit.html(text)


def _report(visit: Visit, scope: Scope) -> Report:
    return Report(visit.home, visit.warehouse, visit.reader, _HealthOnDemand(visit), scope, templates=templates())


ROUTES = [
    get("/", first_page),
    get("/report", first_page),
    get("/report/of/{place_id}", page_of_place),
    get("/report/groups/{group}/{name:path}", page),
    get("/report/{name:path}", page),
]
