"""The report's own pages, at the paths that they have in its folder. Each is built when it is asked for."""

from starlette.responses import Response

from review_pipeline.app.asking import group_at
from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import get
from review_pipeline.app.templating import templates
from review_pipeline.config.roles import Role
from review_pipeline.outputs.report.rendering import Report
from review_pipeline.queries.scope import NotFound


def first_page(context: RequestContext) -> Response:
    if context.is_empty:
        return context.redirect("/setup")
    is_first_run = bool(context.jobs) and not context.home.report_file.exists()
    return context.redirect("/activity" if is_first_run else "/report/index.html")


def page_of_place(context: RequestContext) -> Response:
    return context.redirect(f"/report/{_report(context).path_of(context.path['place_id']) or 'index.html'}")


def page(context: RequestContext) -> Response:
    if folder := context.path.get("group"):
        context.view = context.view.of_group(group_at(folder, context.view.groups))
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
