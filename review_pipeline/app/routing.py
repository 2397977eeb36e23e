"""How a screen becomes a route. Screens are plain functions, each run in a thread.

Each route states the least role that may use it. Below the operator, that promises that its screen reads only through
`context.view`. Only a route made by `public` answers without a sign-in.
"""

import asyncio
import hashlib
import logging
from collections.abc import Callable
from contextlib import ExitStack
from typing import Literal

from cachetools import LRUCache
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from review_pipeline.access.caller import Caller
from review_pipeline.access.guard import PublicRoute
from review_pipeline.app.context import RequestContext
from review_pipeline.app.site import Site
from review_pipeline.app.templating import current_context, templates
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.config.roles import Role
from review_pipeline.queries.scope import NotFound

Screen = Callable[[RequestContext], Response]
ACCOUNT_PATH = "/settings/sign-in"
MAX_FORM_BYTES = 2_000_000
MAX_FILES = 20
_MAX_FIELDS = 10_000
_ROOM_FOR_FIELDS = 100_000
_FORMS_REMEMBERED = 1000
_PUBLIC_FORM_BYTES = 10_000
_TRY_LATER = "Try again later, or tell whoever runs this app."
_WHO_MAY = {
    Role.MANAGER: "a manager or an owner",
    Role.OWNER: "an owner",
    Role.OPERATOR: "an owner of every place",
}


class RoleRoute(Route):
    """A route for the users who have at least its role."""

    role: Role

    def needing(self, role: Role) -> "RoleRoute":
        self.role = role
        return self


def public(method: Literal["GET", "POST"], path: str, screen: Callable[[Site, Request, FormData], Response]) -> Route:
    """A route that answers anyone. Its screen has no user and no view, and none of its errors is shown."""

    async def endpoint(request: Request) -> Response:
        size = request.headers.get("content-length", "")
        if method == "POST" and not (size.isdecimal() and int(size) <= _PUBLIC_FORM_BYTES):
            return PlainTextResponse("That form is too long.", 413)
        try:
            form = await request.form(max_files=0) if method == "POST" else FormData()
            return await run_in_threadpool(screen, request.app.state.site, request, form)
        except (NotFound, HTTPException):
            return PlainTextResponse("There is nothing here.", 404)
        except (UserError, OSError) as error:
            logging.getLogger(__name__).error("The app could not answer at %s: %s", path, error)
            return PlainTextResponse("Try again later.", 503)

    return PublicRoute(path, endpoint, methods=[method])


def get(path: str, screen: Screen, *, role: Role) -> Route:
    """A route whose screen changes nothing but caches."""

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(answer, screen, request, role=role)

    return RoleRoute(path, endpoint).needing(role)


def post(
    path: str, action: Screen, form_page: Screen | None = None, *, role: Role, max_bytes: int = MAX_FORM_BYTES
) -> Route:
    """A route for a form. If the action raises UserError, `form_page` is shown with the errors and what was typed.

    A form that its user sends again, as by a double click, waits for the first answer and gets that, if a redirect.
    """
    answers: LRUCache[bytes, asyncio.Future[Response]] = LRUCache(_FORMS_REMEMBERED)

    def act(context: RequestContext) -> Response:
        if context.text("_home") not in ("", context.home_name):
            raise UserError("Another tab has opened or left the demo since this page was shown. Nothing was changed.")
        try:
            return action(context)
        except UserError as error:
            if not form_page or isinstance(error, NotFound):
                raise
            context.problems = error.problems if isinstance(error, FieldErrors) else {"": str(error)}
            return form_page(context)

    async def endpoint(request: Request) -> Response:
        size, user = request.headers.get("content-length", ""), Caller.of(request).user
        if not user or user.role < role:  # Refused before a large upload is stored.
            return await run_in_threadpool(answer, act, request, role=role)
        if not size.isdecimal() or int(size) > max_bytes + _ROOM_FOR_FIELDS:
            raise HTTPException(413, f"The most that this form takes is {max_bytes / 1e6:g} MB. Nothing was changed.")
        async with request.form(max_files=MAX_FILES, max_fields=_MAX_FIELDS, max_part_size=MAX_FORM_BYTES) as form:
            sent = [(name, v if isinstance(v, str) else (v.filename, v.size)) for name, v in form.multi_items()]
            key = hashlib.sha256(ascii([user, str(request.url), sent]).encode()).digest()
            if "_once" not in form or key not in answers:
                answers[key] = asyncio.ensure_future(run_in_threadpool(answer, act, request, form, role=role))
            response = await answers[key]
            if response.status_code != 303:
                answers.pop(key, None)
            return response

    return RoleRoute(path, endpoint, methods=["POST"]).needing(role)


def answer(screen: Screen, request: Request, form: FormData | None = None, *, role: Role) -> Response:
    with ExitStack() as cleanup:
        context = RequestContext(request, form or FormData(), cleanup, templates())
        cleanup.callback(current_context.reset, current_context.set(context))
        if not context.may(role):
            return failure_page(context, 403, "This is not open to you", f"Only {_WHO_MAY[role]} can use it.")
        if context.view.scope.place_ids == frozenset() and not request.url.path.startswith(ACCOUNT_PATH):
            return failure_page(context, 403, "No place is open to you just now", "Tell whoever invited you.")
        try:
            return screen(context)
        except NotFound as error:
            return failure_page(context, 404, "There is nothing here", str(error))
        except (UserError, OSError) as error:
            # Only the refusal of a form is about the reader's own doing. Any other text may tell of the whole home.
            is_refusal = request.method == "POST" and type(error) in (UserError, FieldErrors)
            text = str(error) if context.is_operator or is_refusal else _TRY_LATER
            return failure_page(context, 409, "That did not work", text)
        except Exception:
            logging.getLogger(__name__).exception("The app met a fault at %s", request.url.path)
            advice = "The window that runs `review-pipeline ui` has the details. Your reviews are safe in the archive."
            text = advice if context.is_operator else _TRY_LATER
            return failure_page(context, 500, "The app met a fault of its own", text)


def failure_page(context: RequestContext, status: int, title: str, text: str) -> Response:
    context.problems = {}
    response = context.page("failure.html", title=title, text=text)
    response.status_code = status
    return response
