"""Recording what the owner changed about a complaint, and taking that back."""

from dataclasses import replace
from datetime import date

from review_pipeline.actions.recording import recording, typed_text
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.common.hashing import short_hash
from review_pipeline.derive.user_action_tables import show_at_once
from review_pipeline.queries.fixes import Change, read_changes
from review_pipeline.queries.scope import NotFound
from review_pipeline.queries.themes import PlaceTheme, read_themes
from review_pipeline.queries.view import View
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.warehouse.tables import FIXES

MAX_DESCRIPTION_CHARS = 200
_EARLIEST = date(2000, 1, 1)


def fixable_themes(view: View, place_id: str) -> list[PlaceTheme]:
    """The complaints that a fix can be about, the commonest first."""
    return [theme for theme in read_themes(view, place_id) if theme.kind == "complaint"]


def add_fix(view: View, place_id: str, theme_id: str, description: str, fixed_on: date | None = None) -> Change:
    """Records a change, by default as of today. The same one is recorded only once."""
    place_id = view.own_place(place_id)
    if not view.reader.is_scoring:
        raise UserError("Text analysis is switched off, so no complaint can be counted before and after a fix.")
    today = view.today_at(place_id)
    description, fixed_on = " ".join(typed_text("words", description, MAX_DESCRIPTION_CHARS).split()), fixed_on or today
    problems = ({} if description else {"words": "Say in a few words what you changed."}) | day_problem(fixed_on, today)
    if theme_id not in (theme.theme_id for theme in fixable_themes(view, place_id)):
        problems["theme"] = "This place’s reviews make no such complaint."
    if problems:
        raise FieldErrors(problems)
    fix_id = short_hash((place_id, theme_id, description, fixed_on), 8)
    return record_change(view, place_id, Change(fix_id, theme_id, description, fixed_on))


def remove_fix(view: View, fix_id: str, *, is_removed: bool = True) -> tuple[str, Change]:
    """Takes a fix back, or restores it. Returns its place's id too."""
    actions = UserActions(view.archive)
    for place_id in actions.places_with(ActionKind.FIX):
        if place_id in view.directory.own and (change := read_changes(actions, place_id).get(fix_id)):
            return place_id, record_change(view, place_id, replace(change, is_removed=is_removed))
    raise NotFound("There is no such fix.")


def day_problem(day: date, today: date) -> dict[str, str]:
    if _EARLIEST <= day <= today:
        return {}
    return {"day": "That day has not come yet." if day > today else "Check the year of that day."}


def record_change(view: View, place_id: str, change: Change) -> Change:
    with recording(view) as actions:
        if read_changes(actions, place_id).get(change.fix_id) != change:
            actions.add(place_id, ActionKind.FIX, view.home.clock(), change.to_json())
    show_at_once(view, place_id, FIXES)
    return change
