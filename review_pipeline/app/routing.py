"""How a screen becomes a route. Screens are plain functions, each run in a thread.

Each route states the least role that may use it. Below the operator, that promises that its screen reads only through
`context.view`.
"""

import asyncio
import hashlib
import logging
from collections.abc import Callable
from contextlib import ExitStack

from cachetools import LRUCache
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from review_pipeline.app.context import RequestContext
from review_pipeline.app.templating import current_context, templates
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.config.roles import Role
from review_pipeline.queries.scope import NotFound

Screen = Callable[[RequestContext], Response]
MAX_FORM_BYTES = 2_000_000
MAX_FILES = 20
_MAX_FIELDS = 10_000
_ROOM_FOR_FIELDS = 100_000
_FORMS_REMEMBERED = 1000


def get(path: str, screen: Screen, *, role: Role) -> Route:
    """A route whose screen changes nothing but caches."""

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(answer, screen, request, role=role)

    return Route(path, endpoint)


def post(
    path: str, action: Screen, form_page: Screen | None = None, *, role: Role, max_bytes: int = MAX_FORM_BYTES
) -> Route:
    """A route for a form. If the action raises UserError, `form_page` is shown with the errors and what was typed.

    A form that is sent again, as by a double click, waits for the first answer and gets that, if it was a redirect.
    """
    answers: LRUCache[bytes, asyncio.Future[Response]] = LRUCache(_FORMS_REMEMBERED)

    def act(context: RequestContext) -> Response:
        if context.text("_home") not in ("", "demo" if context.is_demo else "own"):
            raise UserError("Another tab has opened or left the demo since this page was shown. Nothing was changed.")
        try:
            return action(context)
        except UserError as error:
            if not form_page or isinstance(error, NotFound):
                raise
            context.problems = error.problems if isinstance(error, FieldErrors) else {"": str(error)}
            return form_page(context)

    async def endpoint(request: Request) -> Response:
        size = request.headers.get("content-length", "")
        if not size.isdecimal() or int(size) > max_bytes + _ROOM_FOR_FIELDS:
            raise HTTPException(413, f"The most that this form takes is {max_bytes / 1e6:g} MB. Nothing was changed.")
        async with request.form(max_files=MAX_FILES, max_fields=_MAX_FIELDS, max_part_size=MAX_FORM_BYTES) as form:
            sent = [(name, v if isinstance(v, str) else (v.filename, v.size)) for name, v in form.multi_items()]
            key = hashlib.sha256(ascii([request.url.path, sent]).encode()).digest()
            if "_once" not in form or key not in answers:
                answers[key] = asyncio.ensure_future(run_in_threadpool(answer, act, request, form, role=role))
            response = await answers[key]
            if response.status_code != 303:
                answers.pop(key, None)
            return response

    return Route(path, endpoint, methods=["POST"])


def answer(screen: Screen, request: Request, form: FormData | None = None, *, role: Role) -> Response:
    with ExitStack() as cleanup:
        context = RequestContext(request, form or FormData(), cleanup, templates())
        cleanup.callback(current_context.reset, current_context.set(context))
        if not context.may(role):
            return failure_page(context, 403, "This is not open to you", "Only the operator of this app can use it.")
        try:
            return screen(context)
        except NotFound as error:
            return failure_page(context, 404, "There is nothing here", str(error))
        except (UserError, OSError) as error:
            # Only the refusal of a form is about the reader's own doing. Any other text may tell of the whole home.
            is_refusal = request.method == "POST" and type(error) in (UserError, FieldErrors)
            text = str(error) if context.is_operator or is_refusal else "Try again later, or tell the app's operator."
            return failure_page(context, 409, "That did not work", text)
        except Exception:
            logging.getLogger(__name__).exception("The app met a fault at %s", request.url.path)
            advice = "The window that runs `review-pipeline ui` has the details. Your reviews are safe in the archive."
            return failure_page(context, 500, "The app met a fault of its own", advice)


def failure_page(context: RequestContext, status: int, title: str, text: str) -> Response:
    context.problems = {}
    response = context.page("failure.html", title=title, text=text)
    response.status_code = status
    return response
