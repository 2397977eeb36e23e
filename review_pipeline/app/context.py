"""One request, as a screen sees it: the home as it is now, what was sent, and the ways to answer."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from typing import Any
from urllib.parse import unquote, urlsplit

import jinja2
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Match

from review_pipeline.access.caller import Caller
from review_pipeline.app.forms import Form, Upload
from review_pipeline.app.jobs import Job
from review_pipeline.app.shared_work import PageWork
from review_pipeline.app.site import FlashMessage, Site
from review_pipeline.archive.pulls import archived_places
from review_pipeline.config.home import Home
from review_pipeline.config.roles import Role
from review_pipeline.config.users import HOME_OWNER
from review_pipeline.outputs.report.templating import render
from review_pipeline.queries.scope import Scope
from review_pipeline.queries.view import View

_FLASH_COOKIE = "review_pipeline_flash"
DEMO_COOKIE = "review_pipeline_demo"


class RequestContext:
    def __init__(self, request: Request, form: FormData, cleanup: ExitStack, templates: jinja2.Environment) -> None:
        self.site: Site = request.app.state.site
        self.request, self.form, self._templates = request, form, templates
        self.query, self.path = request.query_params, request.path_params
        self.caller = Caller.of(request)
        assert self.caller.user, "The guard lets a stranger reach only a public route, which has no context."
        self.user, self.role, self.cookies = self.caller.user, self.caller.user.role, self.caller.cookies
        self.is_operator = self.may(Role.OPERATOR)
        self._asks_for_demo = self.is_operator and bool(self.cookies.get(DEMO_COOKIE))
        self.is_demo = self._asks_for_demo and self.site.demo_home.report_file.exists()
        home = replace(self.site.demo_home if self.is_demo else self.site.home, actor=self.user.actor)
        scope = Scope.of_user(home, self.user)
        self.view = View(home, scope, lambda home: cleanup.enter_context(self.site.borrowed_warehouse(home)))
        self.work = PageWork(self.view)
        self.problems: Mapping[str, str] = {}  # Of the form that was sent, by field.
        self.unshown: dict[str, str] = {}

    def may(self, role: Role) -> bool:
        return self.role >= role

    def may_open(self, path: str, method: str = "GET") -> bool:
        """Whether the reader's role is enough for the route at an address, so that a link to it may be shown."""
        if self.is_operator:
            return True
        asked = {"type": "http", "method": method, "path": unquote(urlsplit(path).path)}
        route = next((each for each in self.request.app.routes if each.matches(asked)[0] is Match.FULL), None)
        return self.may(getattr(route, "role", Role.VIEWER))

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.home.settings.calendar.zone)

    @property
    def is_invited(self) -> bool:
        """Whether the reader is a named user, and did not come by the home's own link."""
        return self.user != HOME_OWNER

    @property
    def home(self) -> Home:
        return self.view.home

    @property
    def home_name(self) -> str:
        """Sent back with each form as `_home`, so that a page of the demo changes nothing in the user's own home."""
        return "demo" if self.is_demo else "own"

    @property
    def is_empty(self) -> bool:
        return not (self.home.settings.places or archived_places(self.view.archive))

    @property
    def jobs(self) -> list[Job]:
        """The operator's jobs, oldest first. They include the one that builds the demo."""
        return self.site.jobs.of(self.home, *[self.site.demo_home] * self._asks_for_demo) if self.is_operator else []

    @property
    def job(self) -> Job | None:
        """The job to show: the one under way, else the last pull if it failed, else the last."""
        jobs = self.jobs
        failed = [job for job in [job for job in jobs if job.kind == "pull"][-1:] if job.state == "failed"]
        return next(iter([*(job for job in jobs if not job.is_over), *failed, *jobs[-1:]]), None)

    @property
    def flash(self) -> FlashMessage | None:
        return self.site.recall(self.user, self.cookies.get(_FLASH_COOKIE))

    def text(self, name: str) -> str:
        return next(iter(self.texts(name)), "")

    def texts(self, name: str) -> list[str]:
        return [value.replace("\r\n", "\n").strip() for value in self.form.getlist(name) if isinstance(value, str)]

    def uploads(self, name: str) -> list[Upload]:
        files = (file for file in self.form.getlist(name) if isinstance(file, UploadFile))
        return [Upload(file.filename, file.file.read()) for file in files if file.filename]

    def form_for(self, key: str) -> Form:
        return Form(self.form, self.unshown) if self.problems and self.text("_form") == key else Form()

    def refresh_tables(self) -> None:
        """Starts a run for the operator alone, since on Cortex it can pay. Others' changes wait for the next round."""
        if self.is_operator:
            self.site.jobs.refresh(self.home)

    def page(self, template: str, /, **values: Any) -> Response:
        def draw(unplaced: list[str]) -> str:
            self.unshown = dict(self.problems)
            return render(
                self._templates.get_template(template), values | {"context": self, "unplaced_problems": unplaced}
            )

        text = draw([])
        # What has no field on the page goes at its top.
        return self.html(draw(list(self.unshown.values())) if self.unshown else text)

    def html(self, text: str) -> Response:
        response = HTMLResponse(text, 422 if self.problems else 200)
        if self.cookies.get(_FLASH_COOKIE):
            self.cookies.delete(response, _FLASH_COOKIE)
        return response

    def redirect(
        self, path: str, flash: str = "", undo: tuple[str, Mapping[str, str]] | None = None, *, link: str = ""
    ) -> Response:
        """Redirects within the app, with a flash message. `undo` is the path and fields of its Undo button."""
        is_ours = path.startswith("/") and not path.startswith(("//", "/\\"))
        response = RedirectResponse(path if is_ours else "/", 303)
        if self.request.method == "POST" and self.cookies.get(DEMO_COOKIE) and not self.is_demo:
            self.cookies.delete(response, DEMO_COOKIE)  # They went on with their own home while the demo was built.
        if flash:
            key = self.site.remember(self.user, replace(FlashMessage(flash, *undo or ()), link=link))
            self.cookies.set(response, _FLASH_COOKIE, key, 60)
        return response
