"""The report's own pages, at the paths that they have in its folder. Each is built when it is asked for."""

from starlette.responses import Response

from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import get
from review_pipeline.app.templating import templates
from review_pipeline.config.roles import Role
from review_pipeline.outputs.report.rendering import Report
from review_pipeline.queries.scope import NotFound
from review_pipeline.reviews.groups import group_folder_name


def first_page(context: RequestContext) -> Response:
    if context.is_empty:
        return context.redirect("/setup")
    is_first_run = bool(context.jobs) and not (context.home.reports / "index.html").exists()
    return context.redirect("/activity" if is_first_run else "/report/index.html")


def page_of_place(context: RequestContext) -> Response:
    return context.redirect(f"/report/{_report(context).path_of(context.path['place_id']) or 'index.html'}")


def page(context: RequestContext) -> Response:
    if folder := context.path.get("group"):
        if not (name := next((name for name in context.view.groups if group_folder_name(name) == folder), None)):
            raise NotFound("This group was renamed or deleted.")
        context.view = context.view.of_group(name)
    if context.is_empty:
        return context.redirect("/setup")
    if (text := _report(context).page(context.path["name"])) is None:
        raise NotFound("The report has no such page. The place may have been renamed or removed.")
    return context.html(text)


def _report(context: RequestContext) -> Report:
    return Report(context.view, templates=templates())


ROUTES = [
    get("/", first_page, role=Role.VIEWER),
    get("/report", first_page, role=Role.VIEWER),
    get("/report/of/{place_id}", page_of_place, role=Role.VIEWER),
    get("/report/groups/{group}/{name:path}", page, role=Role.VIEWER),
    get("/report/{name:path}", page, role=Role.VIEWER),
]
