"""A loopback stand-in for an OpenAI-compatible server, which answers, fails or dawdles to order."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def completion(text, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return json.dumps({"choices": [choice]}).encode()


@contextmanager
def fake_model():
    """Set `answer` to a text, or to a status, headers and body. While `open` is clear, it sends only spaces."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.calls.append(SimpleNamespace(path=self.path, headers=dict(self.headers), sent=sent))
            server.arrivals.release()
            answer = server.answer
            status, headers, body = (200, {}, completion(answer)) if isinstance(answer, str) else answer
            self.send_response(status)
            for header in ({"Content-Type": "application/json"} | headers).items():
                self.send_header(*header)
            self.end_headers()
            with suppress(OSError):
                while not server.open.wait(0.02):
                    self.wfile.write(b" ")
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.answer = [], "Thank you for writing to us."
        server.open, server.arrivals = threading.Event(), threading.Semaphore(0)
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}/v1"
        server.open.set()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.open.set()
            server.shutdown()
