"""What is running, each place's health and checks, and the month's cost. And the demo, one more thing to run."""

from contextlib import suppress
from functools import partial

from starlette.responses import HTMLResponse, Response

from review_pipeline.actions.configuring import has_key
from review_pipeline.app.context import DEMO_COOKIE, RequestContext
from review_pipeline.app.paging import paged
from review_pipeline.app.routing import get, post
from review_pipeline.app.templating import templates
from review_pipeline.archive.budget import Budget
from review_pipeline.common.errors import UserError
from review_pipeline.config.roles import Role
from review_pipeline.ingest.due import next_purchase
from review_pipeline.queries.check_price import price_check
from review_pipeline.queries.schedule import log_file, schedule_fault

_PLACES_TO_A_PAGE = 25
_ROUNDING_USD = 0.005


def activity(context: RequestContext) -> Response:
    home, archive, calendar = context.home, context.view.archive, context.home.settings.calendar
    health = context.view.health(home.settings.tracked)
    tracked = ([key for key in ids if key in health] for ids in context.view.directory.listings.values())
    unwell_first = sorted(
        filter(None, tracked), key=lambda ids: min((health[key].is_fine, not health[key].notes) for key in ids)
    )
    return context.page(
        "activity.html",
        budget=Budget(home, archive),
        next_pull=calendar.next_close(home.clock()).astimezone(calendar.zone),
        price=price_check(home, archive),
        has_key=has_key(home),
        has_report=home.report_file.exists(),
        fault=schedule_fault(home, archive.locks),
        log_file=log_file(home),
        health=health,
        page=paged(context, unwell_first, _PLACES_TO_A_PAGE),
        name_of=context.view.directory.name,
        next_check=partial(next_purchase, home, archive, tracked_since=home.clock()),  # A new place waits for Friday.
    )


def progress(context: RequestContext) -> Response:
    return HTMLResponse(templates().get_template("progress.html").render(context=context))


def notice(context: RequestContext) -> Response:
    return HTMLResponse(templates().get_template("work_notice.html").render(job=context.job))


def check_now(context: RequestContext) -> Response:
    """Asks Google about every tracked place, unless that now costs more than the button said."""
    if context.home.settings.offline or not context.home.settings.places:
        raise UserError("No place is checked on Google here. Add one under Settings.")
    shown_usd = float("inf")  # A script saw no button.
    with suppress(ValueError):
        shown_usd = float(context.text("usd"))
    if price_check(context.home, context.view.archive).usd > shown_usd + _ROUNDING_USD:
        raise UserError("The price has risen since that page was shown, so nothing was bought. See the new one below.")
    context.site.jobs.start("pull", context.home, "run", "--now")
    return context.redirect("/activity")


def switch_on_schedule(context: RequestContext) -> Response:
    from review_pipeline.defs.automation.status import switch_on
    from review_pipeline.local.instance import open_instance

    with open_instance(context.home) as instance:
        switch_on(context.home, instance)
    context.refresh_tables()  # The report and the last job's warning still say that the checks are off.
    return context.redirect("/activity", "The automatic checks are on again.")


def rebuild(context: RequestContext) -> Response:
    context.site.jobs.refresh(context.home, verify=True)
    return context.redirect("/activity")


def open_demo(context: RequestContext) -> Response:
    demo = context.site.demo_home
    is_built = demo.report_file.exists()
    if not is_built:
        context.site.jobs.start("demo", demo, "demo", "--home", str(demo.root))
    response = context.redirect("/report" if is_built else "/activity")
    context.cookies.set(response, DEMO_COOKIE, "open")
    return response


def leave_demo(context: RequestContext) -> Response:
    response = context.redirect("/")
    context.cookies.delete(response, DEMO_COOKIE)
    return response


ROUTES = [
    get("/activity", activity, role=Role.OPERATOR),
    get("/activity/progress", progress, role=Role.OPERATOR),
    get("/activity/notice", notice, role=Role.OPERATOR),
    post("/activity/check", check_now, activity, role=Role.OPERATOR),
    post("/activity/schedule", switch_on_schedule, activity, role=Role.OPERATOR),
    post("/activity/rebuild", rebuild, activity, role=Role.OPERATOR),
    post("/demo/open", open_demo, role=Role.OPERATOR),
    post("/demo/leave", leave_demo, role=Role.OPERATOR),
]
