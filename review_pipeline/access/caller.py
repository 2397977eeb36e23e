"""Who sent a request. The guard works it out, and leaves it for the app."""

import re

from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response

from review_pipeline.access.accounts import SESSION_LIFETIME, Accounts
from review_pipeline.access.cookies import Cookies
from review_pipeline.config.users import HOME_OWNER, User

_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip")
_OUR_PATH = re.compile(r"/(?![/\\])[!-~]{0,1000}")
# The first that a User-Agent names is right, since each browser also names those after it.
_BROWSERS = {
    "Edg": "Edge",
    "Firefox": "Firefox",
    "FxiOS": "Firefox",
    "CriOS": "Chrome",
    "Chrome": "Chrome",
    "Safari": "Safari",
}
_SYSTEMS = ("iPhone", "iPad", "Android", "Windows", "Mac", "Linux")


class Caller:
    def __init__(self, connection: HTTPConnection, accounts: Accounts, public_url: str | None) -> None:
        self._headers, self._accounts = connection.headers, accounts
        self.is_public = f"https://{self._headers.get('host', '').lower().removesuffix(':443')}" == public_url
        # The home's secret lasts and gets into logs, so it counts only on this computer, or through a tunnel to it.
        self.is_local = not (self.is_public or (public_url and any(name in self._headers for name in _PROXY_HEADERS)))
        self.cookies = Cookies(connection, is_secure=self.is_public)
        scheme, _, given = self._headers.get("authorization", "").partition(" ")
        self.is_script = self.is_local and scheme.lower() == "bearer" and accounts.is_secret(given)
        self.session = accounts.sessions.find(self.cookies.get(accounts.cookie_name))
        user = HOME_OWNER if self.is_script else accounts.holder(self.session)
        self.user = user if self.is_local or user != HOME_OWNER else None

    @staticmethod
    def of(connection: HTTPConnection) -> "Caller":
        caller: Caller = connection.scope["caller"]
        return caller

    def sign_in(self, user: User, path: str = "/") -> Response:
        """Gives this browser a new session in place of any that it has, and sends it to the path."""
        sessions, response = self._accounts.sessions, RedirectResponse(path_within_app(path), 303)
        if self.session:
            sessions.revoke(self.session)
        token = sessions.issue(user.id, SESSION_LIFETIME, _browser(self._headers.get("user-agent", "")))
        self.cookies.set(response, self._accounts.cookie_name, token, int(SESSION_LIFETIME.total_seconds()))
        return response


def path_within_app(path: str) -> str:
    """The path if no browser would take it for another site's address, else the first page's."""
    return path if _OUR_PATH.fullmatch(path) else "/"


def _browser(user_agent: str) -> str:
    browser = next((name for mark, name in _BROWSERS.items() if mark in user_agent), "A browser")
    system = next((name for name in _SYSTEMS if name in user_agent), None)
    return f"{browser} on {system}" if system else browser
