"""`merge`: one history for a business whose listing moved, or was merged with another."""

from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option
from review_pipeline.cli.terminal import say, tell
from review_pipeline.common.errors import UserError

if TYPE_CHECKING:
    from review_pipeline.config.home import Home


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--undo", is_flag=True, help="Make two places of them again, each with the settings that it had.")
@click.option("--yes", is_flag=True, help="Do not ask first, though the two places are in different groups.")
@home_option
def merge(home: "Home", old: str, new: str, undo: bool, yes: bool) -> None:
    """Join two ids of one business. It keeps OLD's name and settings, and is pulled by NEW. Buys no pull."""
    from review_pipeline.actions.merging import group_warning, groups_left, merge_places, undo_merge
    from review_pipeline.actions.new_home import prepare_home
    from review_pipeline.archive.merges import Merges
    from review_pipeline.archive.pulls import known_places
    from review_pipeline.cli.picking import finding_in
    from review_pipeline.cli.rounds import finish, working_in
    from review_pipeline.local.rounds import run_round
    from review_pipeline.outputs.messages.audiences import paused_address_notes
    from review_pipeline.queries.status import read_status
    from review_pipeline.queries.view import View

    home = prepare_home(home.existing())
    with working_in(home) as mirror:
        mirror.reconcile()
        merged, known = Merges(mirror.archive).by_old_id, known_places(home.settings, mirror.archive)
        with finding_in(home) as finder:
            # An id that was merged away is no place any more, so the lookup would lead to its successor.
            old_id = (
                old.strip() if old.strip() in (*merged, *known) else finder.directory.find(old, may_be_removed=True)
            )
            new_id = new.strip() if new.strip() in merged else finder.identify(new, may_buy=not undo)
    # Outside the lock, or a question that is left open would hold up Friday's pull.
    if not (undo or yes) and (warning := group_warning(home.settings, finder.directory, old_id, new_id)):
        _ask(warning)
    with working_in(home) as mirror:
        before = home.settings
        home = (undo_merge if undo else merge_places)(home, mirror.archive, old_id, new_id)
        troubles = run_round(home, mirror)
    if undo:
        say(f"{old_id} and {new_id} are two places again.")
    else:
        say(f"{old_id} is now part of {new_id}, and is no longer bought.")
        if left := groups_left(before, home.settings, new_id):
            troubles.warnings.append(f"{new_id} leaves {', '.join(left)}. `add {new_id} --group NAME` puts it back.")
        troubles.warnings += paused_address_notes(before, home.settings, home.environment)
        say(f"To undo this: review-pipeline merge --undo {old_id} {new_id}")
    finish(home, read_status(View.whole(home, mirror)), troubles, [old_id, new_id])


def _ask(warning: str) -> None:
    from review_pipeline.cli.picking import is_interactive

    if not is_interactive():
        raise UserError(f"Nothing was merged. {warning} If they are one business, give the command again with --yes.")
    tell(warning)
    click.confirm("Are they one business, to be merged all the same?", abort=True, err=True)
