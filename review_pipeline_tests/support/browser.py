"""Headless Chromium, and the app served to it from this process."""

import os
import re
import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import pytest
import requests
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import sync_playwright

from review_pipeline.actions.new_home import prepare_home
from review_pipeline.app.server import listen, serving
from review_pipeline.app.site import Site
from review_pipeline.config.home import Home
from review_pipeline.config.users import HOME_OWNER, User

DESKTOP, PHONE = 1280, 390
QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")
# The first is the same engine without the browser's own windows and services, which cost more than our pages do.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
_REFUSED_FORM = re.compile(r"Failed to load resource.* 4\d\d")
# Only the findings leave the page, since handing over axe's whole result takes half as long as the audit.
_SERIOUS = """async () => (await axe.run({resultTypes: ["violations"], preload: false})).violations
  .filter((each) => ["serious", "critical"].includes(each.impact))
  .flatMap((each) => each.nodes.slice(0, 3).map((node) => [each.id, node.html.slice(0, 150)]))"""


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if not program:
        assert not os.environ.get("CI"), "CI must install Chromium."
        pytest.skip("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET)]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@dataclass
class App:
    site: Site
    link: str  # The home's own.
    user: User = HOME_OWNER

    @property
    def url(self):
        return self.link.partition("/?")[0]

    def as_user(self, name, role="manager", groups=None, email=""):
        """The app as a newly invited user has it, for `get`, `post` and `tab`. No groups means the whole home."""
        user = self.site.accounts.users.save(User(name, role, tuple(groups) if groups else None, email))
        app = App(self.site, self.link, user)
        assert app.session.cookies
        return app

    def new_code(self):
        return self.site.accounts.invitation(self.user).partition("=")[2]

    @cached_property
    def session(self):
        """Let in, as a browser would be."""
        session = requests.Session()
        session.headers["Origin"] = self.url
        if self.user == HOME_OWNER:
            session.get(self.link, allow_redirects=False)
        else:
            session.post(f"{self.url}/sign-in", {"code": self.new_code()}, allow_redirects=False)
        return session

    def get(self, path, **options):
        return self.session.get(self.url + path, **options)

    def post(self, path, fields=(), **options):
        return self.session.post(self.url + path, {"_form": path, **dict(fields)}, **options)


@contextmanager
def served(folder, clock=None, dagster_status=lambda: "up"):
    """As `ui` serves it, without Dagster."""
    site = Site(prepare_home(Home(folder, clock) if clock else Home(folder)), "http://127.0.0.1:3000", dagster_status)
    with serving(site, listen(0)) as link:
        app = App(site, link)
        assert app.session.cookies  # Signed in now, since that writes a file.
        yield app


@contextmanager
def tab(browser, app, path=None, width=DESKTOP):
    """Fails if a page logs anything, as it does when the policy blocks something, or asks another site for anything."""
    # A spinner that turns while a test waits would cost more than the test.
    context = browser.new_context(base_url=app.url, viewport={"width": width, "height": 860}, reduced_motion="reduce")
    troubles = []
    context.set_default_timeout(60_000)
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    context.on("console", lambda message: _REFUSED_FORM.match(message.text) or troubles.append(message.text))
    context.on("weberror", lambda error: troubles.append(error.error))
    context.on("request", lambda r: r.url.startswith(("data:", app.url)) or troubles.append(r.url))
    if app.user == HOME_OWNER:
        context.request.get(app.link, max_redirects=0)
    else:
        context.request.post("/sign-in", form={"code": app.new_code()}, headers={"Origin": app.url}, max_redirects=0)
    page = context.new_page()
    try:
        page.goto(path or "/")
        yield page
    finally:
        context.close()
    assert not troubles, troubles


def audit(page):
    """Nothing serious for axe-core, and nothing wider than the screen."""
    page.evaluate(AXE_SCRIPT)
    serious = page.evaluate(_SERIOUS)
    assert not serious, (page.url, serious)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{page.url} scrolls sideways"


def tab_to(page, target):
    """By the Tab key alone."""
    handle = target.element_handle()
    for _ in range(200):
        if handle.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"The keyboard never reaches {target}")
