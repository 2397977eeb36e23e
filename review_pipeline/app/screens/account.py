"""The reader's own sessions, and signing out."""

from starlette.responses import Response

from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import ACCOUNT_PATH, get, post
from review_pipeline.config.roles import Role


def account(context: RequestContext) -> Response:
    return context.page("settings/sign_in.html", sessions=context.site.accounts.sessions.of(context.user.id))


def end_session(context: RequestContext) -> Response:
    sessions = context.site.accounts.sessions
    ended = [each for each in sessions.of(context.user.id) if each.id == context.text("session")]
    sessions.revoke(*ended)
    if context.caller.session in ended:
        return context.redirect("/")
    return context.redirect(ACCOUNT_PATH, "That browser is signed out.")


def end_other_sessions(context: RequestContext) -> Response:
    sessions = context.site.accounts.sessions
    sessions.revoke(*(each for each in sessions.of(context.user.id) if each != context.caller.session))
    return context.redirect(ACCOUNT_PATH, "Every other browser is signed out.")


ROUTES = [
    get(ACCOUNT_PATH, account, role=Role.VIEWER),
    post(f"{ACCOUNT_PATH}/end", end_session, role=Role.VIEWER),
    post(f"{ACCOUNT_PATH}/end-others", end_other_sessions, role=Role.VIEWER),
]
