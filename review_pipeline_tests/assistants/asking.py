"""The SDK's own client, for tests that are not async."""

import json
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client

from review_pipeline.assistants.answers import MAX_BYTES
from review_pipeline.assistants.server import build_server
from review_pipeline.config.home import Home

PINES, BAY, FABLE = "DEMO_pretend_pines", "DEMO_make_believe_bay", "DEMO_fable_street"
EVERY_TOOL = {
    "list_places": {},
    "list_open": {},
    "search_reviews": {"words": "long wait"},
    "list_reviews": {
        "stars": [1, 2],
        "since": "2020-01-01",
        "needs_reply": True,
        "containing": "E",
        "theme_id": "wait",
    },
    "list_themes": {},
    "explain_rating": {},
    "month_figures": {},
    "describe_tables": {},
    "run_sql": {"query": "SELECT * FROM reviews_local JOIN places USING (place_id) ORDER BY review_id", "limit": 5},
}


class Assistant:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    @property
    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def ask(self, tool, **arguments):
        return json.loads(self._text(tool, arguments, is_error=False))

    def refusal(self, tool, **arguments):
        return self._text(tool, arguments, is_error=True)

    def rows(self, query):
        return self.ask("run_sql", query=query)["untrusted_rows"]

    def ask_every_tool(self):
        return {tool: self.ask(tool, **arguments) for tool, arguments in EVERY_TOOL.items()}

    def _text(self, tool, arguments, is_error):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        (content,) = result.content
        assert result.is_error == is_error, content.text
        assert len(content.text.encode()) <= MAX_BYTES
        return content.text


@contextmanager
def connected(server, group=None):
    """To a home's server in memory, or to the parameters of a command."""
    client = Client(build_server(server, group) if isinstance(server, Home) else server)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Assistant(portal, client)


def trusted_part(value):
    """An answer without what it marks as untrusted."""
    if isinstance(value, dict):
        return {key: trusted_part(each) for key, each in value.items() if not key.startswith("untrusted_")}
    return [*map(trusted_part, value)] if isinstance(value, list) else value
