"""Every route's requests, with one group's ids wherever a request takes an id, and a quick way to send them."""

import io
import os
import re
import zipfile
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import cache
from html import unescape
from http.client import HTTPConnection
from itertools import product
from unittest import mock
from urllib.parse import urlencode, urlsplit

from starlette.routing import Match

from review_pipeline.app.server import all_routes
from review_pipeline.config.roles import Role
from review_pipeline.warehouse.duckdb_warehouse import DuckDBWarehouse

ROUTES = all_routes()
_FORM = re.compile(r'<form method="post" action="([^"?#]*)(.*?)</form>', re.DOTALL)
_HIDDEN = re.compile(r'<input type="hidden" name="([a-z]\w*)" value="([^"]*)"')


@dataclass
class Answer:
    status: int
    text: str  # With its headers, and a download unzipped.


class Client:
    """A browser's requests, on one connection. The matrix sends thousands, where `requests` would take most time."""

    def __init__(self, app, *, is_signed_in=True):
        cookies = app.session.cookies.items() if is_signed_in else ()
        self._address, self._connection = urlsplit(app.url).netloc, None
        self._headers = {
            "Origin": app.url,
            "Cookie": "; ".join(map("=".join, cookies)),
            "Content-Type": "application/x-www-form-urlencoded",
        }

    def __enter__(self):
        self._connection = HTTPConnection(self._address)
        return self

    def __exit__(self, *_):
        self._connection.close()

    def send(self, method, address, fields=None):
        body = urlencode(fields).encode() if fields else None
        try:
            self._connection.request(method, address, body, self._headers)
            response = self._connection.getresponse()
        except ConnectionError:  # The server closes a connection that was idle.
            self._connection.close()
            self._connection.request(method, address, body, self._headers)
            response = self._connection.getresponse()
        content = response.read()
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as download:
                content = b" ".join(name.encode() + download.read(name) for name in download.namelist())
        headers = "".join(f"{name}: {value}\n" for name, value in response.getheaders() if name != "date")
        return Answer(response.status, headers + content.decode(errors="replace"))


@contextmanager
def remembering_queries(answers):
    """Meanwhile the warehouse runs no query twice, though many users ask it. Only for while nothing is written."""

    def remembered(method):
        def read(warehouse, source, *rest):
            if (key := (getattr(source, "name", source), repr(rest))) not in answers:
                answers[key] = method(warehouse, source, *rest)
            return [copy(row) for row in answers[key]]

        return read

    methods = {name: remembered(getattr(DuckDBWarehouse, name)) for name in ("select", "read_tuples")}
    with mock.patch.multiple(DuckDBWarehouse, **methods):
        yield


def role_of(route):
    return getattr(route, "role", Role.VIEWER)  # The style sheet and the script state none.


@cache
def route_at(method, path):
    asked = {"type": "http", "method": method, "path": path}
    return next((route for route in ROUTES if route.matches(asked)[0] is Match.FULL), None)


def paths_of(route, samples):
    names = list(route.param_convertors)
    missing = [name for name in names if name not in samples]
    assert not missing, f"{route.path} takes {missing}. Give each a value in `samples_of`, in test_scope.py."
    chosen = product(*(samples.get(f"{name} of {route.path}", samples[name]) for name in names))
    return [route.path_format.format(**dict(zip(names, values, strict=True))) for values in chosen]


def forms_in(text):
    """The path and the hidden fields of each form, which hold the ids that it really takes."""
    return [(unescape(path), {k: unescape(v) for k, v in _HIDDEN.findall(rest)}) for path, rest in _FORM.findall(text)]


def links_in(text):
    return {unescape(address) for address in re.findall(r'(?:href|src)="(/[^"#]*)', text)}


def state_of(folder):
    """Each file's size and time of change, which any write alters. Locks and caches are left out."""
    state = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in ("cache", "dagster", "locks")]
        for path in (f"{parent}/{name}" for name in names if not name.endswith((".lock", ".queue"))):
            state[path] = (found := os.stat(path)).st_size, found.st_mtime_ns  # noqa: PTH116 - a Path is slow
    return state
