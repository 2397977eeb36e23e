"""The browsers that are signed in, and signing them out."""

from starlette.responses import Response

from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import get, post
from review_pipeline.config.roles import Role


def _token(context: RequestContext) -> str:
    return context.request.cookies.get(context.site.sessions.cookie_name, "")


def sign_in(context: RequestContext) -> Response:
    expires_at = context.site.sessions.expiry(_token(context))
    return context.page(
        "settings/sign_in.html",
        expires_at=expires_at and expires_at.astimezone(context.home.settings.calendar.zone),
        other_count=context.site.sessions.count() - bool(expires_at),
    )


def sign_out(context: RequestContext) -> Response:
    context.site.sessions.revoke(_token(context))
    return context.redirect("/")


def sign_out_others(context: RequestContext) -> Response:
    context.site.sessions.revoke_all(but=_token(context))
    return context.redirect("/settings/sign-in", "Every other browser is signed out.")


ROUTES = [
    get("/settings/sign-in", sign_in, role=Role.OPERATOR),
    post("/settings/sign-in/end", sign_out, role=Role.OPERATOR),
    post("/settings/sign-in/end-others", sign_out_others, role=Role.OPERATOR),
]
