"""The entry point. Commands import what they need when they run, so that `--help` is quick."""

import io
import sys
from typing import Any

import click

from review_pipeline.cli.alerts import alerts
from review_pipeline.cli.backup import backup, restore
from review_pipeline.cli.case import case
from review_pipeline.cli.dbt_sources import dbt_sources
from review_pipeline.cli.demo import demo
from review_pipeline.cli.doctor import doctor
from review_pipeline.cli.evidence import evidence
from review_pipeline.cli.export import export
from review_pipeline.cli.find import find
from review_pipeline.cli.fixes import fixes
from review_pipeline.cli.forget import forget
from review_pipeline.cli.imports import import_files
from review_pipeline.cli.mcp import mcp
from review_pipeline.cli.merge import merge
from review_pipeline.cli.options import FOLDER, HOME_HELP
from review_pipeline.cli.places import add, remove
from review_pipeline.cli.replies import replies
from review_pipeline.cli.report import report
from review_pipeline.cli.request import request
from review_pipeline.cli.run import run
from review_pipeline.cli.search import search
from review_pipeline.cli.showcase import showcase
from review_pipeline.cli.sql import sql
from review_pipeline.cli.status import status
from review_pipeline.cli.terminal import exit_on
from review_pipeline.cli.todo import todo
from review_pipeline.cli.ui import ui
from review_pipeline.cli.users import users
from review_pipeline.cli.webserver import webserver
from review_pipeline.common.errors import UserError
from review_pipeline.common.garbage import collect_less_often


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when a reader such as `head` has had enough.
        except (UserError, OSError) as error:
            exit_on([str(error)])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--home", type=FOLDER, help=HOME_HELP)
@click.version_option(package_name="review-pipeline")
def main(home: object) -> None:
    """Keep every Google review of a business, see which ones vanish, and learn what customers say."""
    collect_less_often()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Redirected on Windows, it cannot spell every name.


for command in (
    demo,
    find,
    add,
    remove,
    merge,
    run,
    import_files,
    status,
    todo,
    report,
    search,
    replies,
    fixes,
    request,
    showcase,
    evidence,
    case,
    alerts,
    export,
    sql,
    dbt_sources,
    mcp,
    forget,
    backup,
    restore,
    doctor,
    ui,
    users,
    webserver,
):
    main.add_command(command)
