"""Results go to standard output; progress and messages to standard error.

Every command imports this, so Rich is loaded only where it draws.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click

from review_pipeline.common.problems import to_json
from review_pipeline.common.progress import report_event, watcher

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_UNWRAPPED_WIDTH = 1000


def printable(text: str) -> str:
    """Replaces control characters, so that a name or a review cannot send commands to the terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def say(message: str) -> None:
    click.echo(printable(message))


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def warn(messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        report_event("warning", problem=to_json(message))
        click.echo(click.style("Warning: ", fg="yellow") + printable(message), err=True)


def exit_on(errors: Sequence[str]) -> None:
    for message in dict.fromkeys(errors):
        report_event("error", problem=to_json(message))
        click.echo(click.style("Error: ", fg="red") + printable(message), err=True)
    if errors:
        sys.exit(1)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(Text(printable(header)), overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else _UNWRAPPED_WIDTH).print(table)


@contextmanager
def progress_bars() -> Iterator[None]:
    if watcher.get(None):  # The app is watching.
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

    name, left = TextColumn("{task.description}"), TextColumn("{task.fields[left]}")
    columns = (name, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), left)
    bars: dict[str, TaskID] = {}
    printed: set[str] = set()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:

        def show(event: str, values: Mapping[str, Any]) -> None:
            if event != "progress":
                return
            task, left = values["task"], values.get("left", "")
            if task not in bars:
                bars[task] = progress.add_task(task, left=left)
            progress.update(bars[task], completed=values["done"], total=values["total"], left=left)
            # A log has no bars, so it gets the time left as a line.
            for line in (values.get("note"), f"{task}: {left}." if left and progress.disable else None):
                if line and line not in printed:
                    printed.add(line)
                    progress.console.out(line, highlight=False)

        before = watcher.set(show)
        try:
            yield
        finally:
            watcher.reset(before)
