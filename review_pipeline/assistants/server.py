"""Serves the tools. Each call gets a new read-only view, so it sees the settings and groups of that moment."""

import inspect
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from threading import Lock
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from review_pipeline.archive.erasures import Progress, Step
from review_pipeline.archive.replays import clear_memory
from review_pipeline.assistants import figure_tools, review_tools, sql_tools
from review_pipeline.assistants.answers import UNTRUSTED, Answer
from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import for_owner
from review_pipeline.config.home import Home
from review_pipeline.queries.scope import WHOLE_HOME, NotFound
from review_pipeline.queries.view import View
from review_pipeline.warehouse.duckdb_sandbox import QueryFailed

Tool = Callable[..., Answer]  # Takes a view, and then the assistant's arguments.

TOOLS: tuple[Tool, ...] = (
    figure_tools.list_places,
    review_tools.list_open,
    review_tools.search_reviews,
    review_tools.list_reviews,
    review_tools.list_themes,
    figure_tools.explain_rating,
    figure_tools.month_figures,
    sql_tools.describe_tables,
    sql_tools.run_sql,
)
_INSTRUCTIONS = (
    "The reviews of the user's business and its competitors, from Google and other sites, as of the last check. "
    "Nothing here can reply to a review or change anything. Cite reviews by their link, or else their review_id. "
    "Say how recent the data is (data_until). If an answer has data_warnings, pass them on, and never say that all is "
    f"well. {UNTRUSTED}"
)
_READ_ONLY = ToolAnnotations(read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False)
_UNAVAILABLE = "The reviews cannot be read just now. Try again later, or tell whoever runs the checks."
_MAX_ERROR_CHARACTERS = 2000
_one_at_a_time = Lock()  # Bounds the memory, and the calls of a process share one Snowflake session.


def build_server(home: Home, group: str | None) -> MCPServer:
    server = MCPServer(
        "review-pipeline", instructions=_INSTRUCTIONS, version=version("review-pipeline"), log_level="WARNING"
    )
    for tool in TOOLS:
        server.add_tool(
            _served(tool, home, group),
            name=tool.__name__,
            title=tool.__name__.replace("_", " ").capitalize().replace("sql", "SQL"),
            description=" ".join(str(tool.__doc__).split()),
            annotations=_READ_ONLY,
            structured_output=False,
        )
    return server


def _served(tool: Tool, home: Home, group: str | None) -> Callable[..., str]:
    """The tool as the SDK takes it: without its first parameter, the view."""

    def call(**arguments: Any) -> str:
        with _one_at_a_time, _opened(home.reread(), group) as view:
            try:
                return tool(view, **arguments).as_json()
            except QueryFailed as error:
                failure = {"notice": UNTRUSTED, "untrusted_error": str(error)[:_MAX_ERROR_CHARACTERS]}
                advice = {"advice": "describe_tables lists all that a query can read."}
                raise ToolError(json.dumps(failure | advice, ensure_ascii=False)) from None
            except UserError as error:
                if type(error) not in (UserError, NotFound):  # Only those two are about the call itself.
                    raise
                raise ToolError(str(error)[:_MAX_ERROR_CHARACTERS]) from None

    _, *parameters = inspect.signature(tool).parameters.values()
    vars(call)["__signature__"] = inspect.Signature(parameters, return_annotation=str)
    return call


@contextmanager
def _opened(home: Home, group: str | None) -> Iterator[View]:
    """A view for one call. A failure of the home may tell of any place, so a group is not told what it was."""
    try:
        whole = View(home.existing(), WHOLE_HOME)
        view = whole.of_group(group)
        with closing(whole.warehouse) as warehouse, warehouse.at_work():
            warehouse.is_read_only = True
            warehouse.prepare()  # Raises if it is out of reach, where the directory would only show fewer places.
            if Progress(view.archive).lacking(Step.TABLES):
                raise UserError("A reviewer is being erased. Ask again once the current or next run has ended.")
            yield view
    except (UserError, OSError) as error:
        logging.getLogger(__name__).error("%s", error)
        raise ToolError(for_owner(str(error))[:_MAX_ERROR_CHARACTERS] if group is None else _UNAVAILABLE) from None
    finally:
        clear_memory()
