"""Every cookie that we read or set. At the public address each is Secure, and bound to that host by its name."""

from starlette.requests import HTTPConnection
from starlette.responses import Response


class Cookies:
    def __init__(self, connection: HTTPConnection, *, is_secure: bool) -> None:
        self._sent, self._is_secure = connection.cookies, is_secure
        self._prefix = "__Host-" if is_secure else ""

    def get(self, name: str) -> str:
        return self._sent.get(self._prefix + name, "")

    def set(self, response: Response, name: str, value: str, seconds: int | None = None) -> None:
        response.set_cookie(self._prefix + name, value, seconds, secure=self._is_secure, httponly=True)

    def delete(self, response: Response, name: str) -> None:
        self.set(response, name, "", 0)
