"""`mcp`: the server for assistants."""

import sys
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import group_option, home_option
from review_pipeline.cli.terminal import tell

if TYPE_CHECKING:
    from review_pipeline.config.home import Home


@click.command()
@group_option
@home_option
def mcp(home: "Home", group: str | None) -> None:
    """Let an assistant such as Claude read the reviews.

    A read-only Model Context Protocol server on standard input and output. What it answers goes to the assistant's
    maker. It buys nothing, but Snowflake bills the compute of each call.
    """
    from review_pipeline.assistants.server import build_server

    home.existing()
    if group is not None:
        home.settings.find_group(group)
    if sys.stdin.isatty():
        tell("An assistant starts this command by itself: see Settings, Assistants in the app. Ctrl+C stops it.")
    build_server(home, group).run()
