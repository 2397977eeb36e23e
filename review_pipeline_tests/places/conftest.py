import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class FakeGoogle(ThreadingHTTPServer):
    """Stands in for every host that a link names: `host/path` leads to `redirects[host/path]`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Redirecting)
        self.redirects, self.calls, self.headers_seen = {}, [], set()
        self.is_down = False


class _Redirecting(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.calls.append(self.path[1:])
        self.server.headers_seen.update(name.lower() for name in self.headers)
        if self.server.is_down:
            return
        location = self.server.redirects.get(self.path[1:])
        self.send_response(302 if location else 404)
        self.send_header("Location", location or "")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def google(monkeypatch):
    """In every test here, so that none can call a real host."""
    with FakeGoogle() as fake:
        monkeypatch.setattr("review_pipeline.sources.links.ORIGIN", f"http://127.0.0.1:{fake.server_port}/{{host}}")
        threading.Thread(target=fake.serve_forever, args=(0.01,), daemon=True).start()
        yield fake
        fake.shutdown()
