"""What is running, how it ended, and what the month has cost. And the demo, which is one more thing to run."""

from starlette.responses import HTMLResponse, Response

from review_pipeline.actions.configuring import has_key
from review_pipeline.app.routing import get, post
from review_pipeline.app.templating import templates
from review_pipeline.app.visit import DEMO_COOKIE, Visit
from review_pipeline.archive.budget import Budget
from review_pipeline.errors import UserError
from review_pipeline.sources.outscraper.planner import WEEKLY_PAGE


def activity(visit: Visit) -> Response:
    home = visit.home
    return visit.page(
        "activity.html",
        budget=Budget(home, visit.archive),
        next_pull=home.settings.calendar.next_close(home.clock()).astimezone(home.settings.calendar.zone),
        check_usd=len(home.settings.places) * WEEKLY_PAGE * home.settings.usd_per_review,
        has_key=has_key(home),
        has_report=(home.reports / "index.html").exists(),
    )


def progress(visit: Visit) -> Response:
    return HTMLResponse(templates().get_template("progress.html").render(visit=visit))


def notice(visit: Visit) -> Response:
    return HTMLResponse(templates().get_template("work_notice.html").render(job=visit.job))


def check_now(visit: Visit) -> Response:
    if visit.home.settings.offline or not visit.home.settings.places:
        raise UserError("No place is checked on Google here. Add one under Settings.")
    visit.site.jobs.start("pull", visit.home, "run")
    return visit.redirect("/activity")


def rebuild(visit: Visit) -> Response:
    visit.refresh_tables()
    return visit.redirect("/activity")


def open_demo(visit: Visit) -> Response:
    demo = visit.site.demo_home
    is_built = (demo.reports / "index.html").exists()
    if not is_built:
        visit.site.jobs.start("demo", demo, "demo", "--home", str(demo.root))
    response = visit.redirect("/report" if is_built else "/activity")
    response.set_cookie(DEMO_COOKIE, "open", httponly=True)
    return response


def leave_demo(visit: Visit) -> Response:
    response = visit.redirect("/")
    response.delete_cookie(DEMO_COOKIE)
    return response


ROUTES = [
    get("/activity", activity),
    get("/activity/progress", progress),
    get("/activity/notice", notice),
    post("/activity/check", check_now, activity),
    post("/activity/rebuild", rebuild, activity),
    post("/demo/open", open_demo),
    post("/demo/leave", leave_demo),
]
