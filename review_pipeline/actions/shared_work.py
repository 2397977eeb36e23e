"""Adding a note, choosing an assignee, and saving a text that others may be typing in too."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import NamedTuple

from review_pipeline.actions.recording import recording, typed_text
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.queries.shared_work import SharedText, SharedWork, Target
from review_pipeline.queries.view import View
from review_pipeline.reviews.groups import group_key
from review_pipeline.reviews.user_actions import ActionKind

MOST_NOTE_CHARACTERS = 4000
REPEAT_TIME = timedelta(minutes=10)  # Within this time, the same note counts as sent twice.


class Edit(NamedTuple):
    """A new wording of a shared text."""

    text: str
    based_on: str | None = None  # The version that was on screen. None replaces whatever is there.
    settles: bool = False  # Its author has seen both texts of a clash, and chooses this.


class Saved(NamedTuple):
    version: str
    clash: SharedText | None = None  # What is there, if it was saved meanwhile and so was not replaced.


def add_note(view: View, target: Target, text: str, groups: Collection[str] = ()) -> None:
    """Adds a note. People of the whole home read it, and so do those of the `groups` that its writer chose."""
    if not (text := typed_text("note", text, MOST_NOTE_CHARACTERS)):
        raise FieldErrors({"note": "Write the note first."})
    with recording(view) as actions:
        work, now = SharedWork(view, actions), view.home.clock()
        choices = work.team.groups_to_choose(target.place_id)
        readers = [each for each in choices if each in groups] if choices else work.team.groups_to_tell(target.place_id)
        if not work.team.may_read(readers):
            raise FieldErrors({"reader": "Tick the groups that may read it."})
        facts = {**target.ids, "text": text, "groups": readers}
        recent = (note for note in work.thread(target).notes if now - note.at < REPEAT_TIME)
        if not any((note.actor, note.facts) == (view.home.actor, facts) for note in recent):
            actions.add(target.place_id, ActionKind.NOTE, now, facts)


def follow_rename(view: View, old_name: str | None, name: str | None) -> None:
    """Lets a renamed group go on reading its notes. With no `name` it is deleted, and no later group reads them."""
    if old_name and group_key(old_name) != group_key(name or ""):
        with recording(view) as actions:
            for place_id in actions.places_with(ActionKind.NOTE):
                actions.add(place_id, ActionKind.NOTE, view.home.clock(), {"renamed": old_name, "to": name})


def assign(view: View, target: Target, user_id: str, based_on: str) -> None:
    """Gives the target to a person, or with no id to nobody. `based_on` is the thread's version on screen."""
    with recording(view) as actions:
        work = SharedWork(view, actions)
        team, thread = work.team, work.thread(target)
        user = next((each for each in team.assignable(target.place_id) if each.id == user_id), None)
        if user_id and not user:
            raise UserError("That person cannot answer for this place. Choose another.")
        if user == thread.assignee:
            return
        if thread.assignment and thread.version != based_on:
            whom = team.name_of(thread.assignee) if thread.assignee else "nobody"
            raise UserError(
                f"Not changed: since you opened the page, {team.name(thread.assignment.actor)} assigned this to "
                f"{whom}. Choose again to replace that."
            )
        facts = {**target.ids, "user_id": user_id, "name": user.name if user else ""}
        actions.add(target.place_id, ActionKind.ASSIGNMENT, view.home.clock(), facts)


def save_text(
    view: View, actions: UserActions, now: SharedText, edit: Edit, kind: ActionKind, facts: Mapping[str, str]
) -> Saved:
    """Records `facts`, unless that would replace a text which its author has not seen. Theirs is then kept aside."""
    place_id, at = now.target.place_id, view.home.clock()
    is_clash = edit.based_on not in (None, now.version) and now.text not in ("", edit.text)
    is_saved = not is_clash and edit.text != now.text
    version = actions.add(place_id, kind, at, facts) if is_saved else now.version
    unsaved = edit.text if is_clash else "" if edit.settles or edit.text == now.unsaved else now.unsaved
    if unsaved != now.unsaved:
        actions.add(place_id, ActionKind.CLASH, at, {**now.target.ids, "text": unsaved})
    return Saved(version, now if is_clash else None)
