"""Signing in with a one-time link, and asking for one. These screens answer anyone."""

from starlette.background import BackgroundTask
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from review_pipeline.access.accounts import CODE_PARAMETER, SIGN_IN_PATH
from review_pipeline.access.caller import Caller, path_within_app
from review_pipeline.access.limits import client_of
from review_pipeline.access.pages import sign_in_page
from review_pipeline.app.routing import public
from review_pipeline.app.site import Site


def open_link(site: Site, request: Request, form: FormData) -> Response:
    """A GET only shows a button, since mail scanners and chat previews open links. Its POST uses the link up."""
    accounts, client, is_post = site.accounts, client_of(request), request.method == "POST"
    if not (code := str((form if is_post else request.query_params).get(CODE_PARAMETER, ""))):
        return sign_in_page("signed out")
    if client and site.failed_links.is_reached(client):
        return sign_in_page("too many")
    link = accounts.links.use_up(code) if is_post else accounts.links.find(code)
    if not (link and (user := accounts.holder(link))):
        return sign_in_page("dead link" if site.failed_links.allows(client) else "too many")
    if is_post:
        return Caller.of(request).sign_in(user, link.note)
    return sign_in_page("welcome", name=user.name, code=code)


def ask_for_link(site: Site, request: Request, form: FormData) -> Response:
    """The address is looked up only after the answer has gone, so its words and its time are the same for any."""
    if (client := client_of(request)) and not site.link_requests.allows(client):
        return sign_in_page("too many")
    response, leads_to = sign_in_page("sent"), path_within_app(str(form.get("next", "")))
    response.background = BackgroundTask(site.link_mailer.send, str(form.get("email", "")), leads_to)
    return response


ROUTES = [
    public("GET", SIGN_IN_PATH, open_link),
    public("POST", SIGN_IN_PATH, open_link),
    public("POST", f"{SIGN_IN_PATH}/email", ask_for_link),
]
