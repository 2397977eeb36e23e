"""`todo`: what still needs someone."""

import json
from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import group_option, home_option, open_view
from review_pipeline.cli.terminal import say, warn
from review_pipeline.common.errors import UserError

if TYPE_CHECKING:
    from review_pipeline.config.home import Home
    from review_pipeline.outputs.todo import Task

_EACH_KIND, _QUOTED_CHARACTERS = 10, 100


@click.group(invoke_without_command=True)
@click.option("--json", "as_json", is_flag=True, help="Print every item, as a JSON list.")
@click.option("--all", "is_whole", is_flag=True, help=f"Print every item, not the first {_EACH_KIND} of each kind.")
@click.option("--assigned-to", "assignee", metavar="NAME", help="Only what is assigned to this person.")
@group_option
@home_option
@click.pass_context
def todo(
    context: click.Context, home: "Home", as_json: bool, is_whole: bool, assignee: str | None, group: str | None
) -> None:
    """List what still needs someone, the oldest first within its urgency."""
    if context.invoked_subcommand:
        if group or assignee or context.get_parameter_source("home") is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"Put the options after `{context.invoked_subcommand}`.")
        return
    from review_pipeline.outputs.todo import short_list
    from review_pipeline.queries.inbox import Inbox
    from review_pipeline.queries.shared_work import SharedWork
    from review_pipeline.queries.todo import read_open

    view = open_view(home).of_group(group)
    items, work = read_open(view), SharedWork(view)
    assignees = {item.id: work.of_item(item).assignee for item in items}
    if assignee:
        wanted = work.team.named(assignee)
        items = [item for item in items if assignees[item.id] in wanted]
    names = {key: work.team.name_of(each) for key, each in assignees.items() if each}
    found = short_list(view, items, len(items) if as_json or is_whole else _EACH_KIND)
    unwell = {view.directory.name(item.place_id) for item in items if item.health}
    doubts = [f"{name}: {why}" for name, why in Inbox(view).reasons_for_doubt() if name not in unwell]
    warn(doubts[:_EACH_KIND])
    if as_json:
        click.echo(json.dumps([_as_json(task, names.get(task.item.id)) for task in found.shown], indent=2))
        return
    for task in found.shown:
        say(_as_text(task, names.get(task.item.id)))
    if found.others:
        say(f"Also open: {found.others_counted}. --all lists them.")
    if items:
        say("`review-pipeline todo done ID` marks one as handled.")
    elif assignee:
        say("Nothing that is listed is assigned to them.")
    else:
        say("Nothing is listed, but the reviews are not up to date." if doubts else "Nothing is open.")


@todo.command()
@click.argument("item_ids", metavar="ID...", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Put them back.")
@home_option
def done(home: "Home", item_ids: tuple[str, ...], undo: bool) -> None:
    """Mark items as handled. One that changes comes back."""
    from review_pipeline.actions.todo import mark_handled, reopen

    view = open_view(home)
    for item_id in dict.fromkeys(item_ids):
        if not undo:
            mark_handled(view, item_id)
        elif not reopen(view, [item_id]):
            raise UserError(f"Nothing with the id {item_id[:80]!r} is marked as handled.")
        say(f"{item_id} is {'no longer ' * undo}marked as handled.")


@todo.command("start-from-today")
@click.option("--undo", is_flag=True, help="Put back what it last set aside.")
@group_option
@home_option
def start(home: "Home", undo: bool, group: str | None) -> None:
    """Dismiss the reviews that wait for a reply, except recent complaints, grave reviews and bursts."""
    from review_pipeline.actions.todo import reopen, start_from_today
    from review_pipeline.outputs.formats import counted
    from review_pipeline.queries.todo import item_id

    view = open_view(home).of_group(group)
    if undo:
        count = reopen(view, {item_id("backlog", place_id) for place_id in view.directory.own_listings})
        say(f"Put back the reviews of {counted(count, 'listing')}.")
    else:
        say(f"Set {counted(sum(start_from_today(view).values()), 'review')} aside. `todo` lists what stays.")


def _as_text(task: "Task", assignee: str | None) -> str:
    from textwrap import shorten

    from review_pipeline.outputs.formats import counted

    lines = [f"{task.item.id}  {task.title} ({', '.join(filter(None, [task.name, task.age]))})".removesuffix(" ()")]
    if review := task.item.review:
        who = f"{review.author_title or 'A reviewer'}, {counted(review.review_rating, 'star')}"
        lines.append(shorten(f"{who}: {review.review_text or 'no text'}", _QUOTED_CHARACTERS, placeholder="…"))
    lines += [task.detail, f"Assigned to {assignee}." if assignee else "", f"{_step(task)} {task.link}".strip()]
    return "\n  ".join(filter(None, lines)) + "\n"


def _step(task: "Task") -> str:
    if task.item.kind == "backlog":
        return "Answer any that still matter, then run `review-pipeline todo start-from-today`."
    return str(task.step)


def _as_json(task: "Task", assignee: str | None) -> dict[str, object]:
    item = task.item
    return {
        "id": item.id,
        "kind": item.kind,
        "urgency": item.urgency,
        "place_id": item.place_id,
        "place_name": task.name or None,
        "since": item.since and item.since.isoformat(),
        "age": task.age or None,
        "title": task.title,
        "detail": task.detail or None,
        "next_step": _step(task),
        "link": task.link or None,
        "review_ids": item.review_ids,
        "case_id": item.case and item.case.case_id,
        "assignee": assignee,
    }
