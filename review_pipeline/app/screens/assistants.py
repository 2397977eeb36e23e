"""The lines that connect an assistant to this home."""

import json
import sys

from starlette.responses import Response

from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import get
from review_pipeline.config.app_address import public_url
from review_pipeline.config.roles import Role


def assistants(context: RequestContext) -> Response:
    home, group = context.home, context.view.of_group(context.query.get("group") or None).scope.group
    # An assistant starts it from anywhere and without the user's PATH, so both paths are absolute.
    arguments = ["-P", "-m", "review_pipeline", "mcp", f"--home={home.root}", *([f"--group={group}"] if group else [])]
    servers = {"mcpServers": {"reviews": {"command": sys.executable, "args": arguments}}}
    return context.page(
        "settings/assistants.html",
        group=group,
        lines=json.dumps(servers, indent=2, ensure_ascii=False),
        is_on_server=bool(public_url(home)),
    )


ROUTES = [get("/settings/assistants", assistants, role=Role.OPERATOR)]
