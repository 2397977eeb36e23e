"""Dagster's pages, GraphQL and websockets, behind the guard."""

import socket
from pathlib import Path

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from review_pipeline.access.accounts import Accounts
from review_pipeline.access.guard import guarded_server
from review_pipeline.config.home import Home
from review_pipeline.defs.internals.calls import web_app
from review_pipeline.local.instance import open_instance


def serve_dagster(home: Home, accounts: Accounts, workspace: Path, listener: socket.socket) -> None:
    """Serves Dagster's pages, to operators only, until the process is stopped."""
    with open_instance(home) as instance, web_app(instance, workspace) as app:
        guarded_server(_with_graphql_by_post_only(app), accounts, {}).run([listener])


def _with_graphql_by_post_only(app: ASGIApp) -> ASGIApp:
    """Refuses GraphQL in a GET request: Dagster would run its mutation, and any page can link to an address."""

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        is_in_address = scope.get("method") == "GET" and scope["path"].startswith("/graphql") and scope["query_string"]
        refusal = PlainTextResponse("Send GraphQL by POST.", 405, {"Allow": "POST"})
        await (refusal if is_in_address else app)(scope, receive, send)

    return checked
