"""Searching the inbox, keeping drafts, setting reviews and replies aside, and editing the reply templates."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from review_pipeline.actions.list_editing import EditedList
from review_pipeline.actions.recording import recording, typed_text
from review_pipeline.actions.search import search_reviews
from review_pipeline.actions.shared_work import Edit, Saved, save_text
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.config.home import Home
from review_pipeline.derive.user_action_tables import show_at_once
from review_pipeline.queries import answering, inbox
from review_pipeline.queries.drafts import review_key
from review_pipeline.queries.shared_work import SharedWork
from review_pipeline.queries.view import View
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.lists.files import ListFile
from review_pipeline.text.replies.drafts import privacy_fault
from review_pipeline.text.replies.privacy import is_private
from review_pipeline.text.replies.templates import COLUMNS, load_templates, parse_template, templates_file
from review_pipeline.warehouse.tables import REPLY_CHECKS, REVIEW_TRIAGE

_MOST_FOUND = 30
_MOST_TYPED = 20_000  # Characters: several times what any site takes.


class Seen(NamedTuple):
    """A review as the owner saw it. With a `version_id`, one that was edited since is not dismissed."""

    place_id: str
    review_id: str
    version_id: str = ""


def dismiss_all(
    view: View, seen: Sequence[Seen], *, is_dismissed: bool = True, is_replied: bool = False
) -> list[LatestReview]:
    """Sets reviews aside, or puts them back: all of them, or none. `is_replied` records why."""
    by_listing: defaultdict[str, list[LatestReview]] = defaultdict(list)  # One may be on another of a business's sites.
    with recording(view) as actions:
        for place_id, review_id, version_id in dict.fromkeys(seen):
            review = inbox.read_review(view, place_id, review_id)
            if is_dismissed and version_id not in ("", review.version_id):
                which = "That review" if len(seen) == 1 else "One of those reviews"
                raise UserError(f"{which} was edited since you looked, so nothing was dismissed. Read it again.")
            by_listing[review.place_id].append(review)
        for place_id, reviews in by_listing.items():
            already = answering.dismissed_at(actions, place_id, reviews)
            if cited := [answering.cite(r).to_json() for r in reviews if (r.review_id in already) != is_dismissed]:
                facts = {"reviews": cited, "is_dismissed": is_dismissed, "is_replied": is_replied}
                actions.add(place_id, ActionKind.DISMISSAL, view.home.clock(), facts)
    for place_id, reviews in by_listing.items():
        show_at_once(view, place_id, REVIEW_TRIAGE, review_ids=[review.review_id for review in reviews])
    return [review for reviews in by_listing.values() for review in reviews]


def save_draft(
    view: View,
    place_id: str,
    review_id: str,
    text: str,
    version_id: str = "",
    *,
    based_on: str | None = None,
    settles: bool = False,
) -> Saved:
    """Keeps a typed reply. An empty one gives it up. `version_id` is the review's on screen. See also `Edit`."""
    edit = Edit(typed_text("text", text, _MOST_TYPED), based_on, settles)
    with recording(view) as actions:
        review = inbox.read_review(view, place_id, review_id)
        seen = version_id or review.version_id
        key = review_key(review) if seen == review.version_id else ""
        facts = {"review_id": review.review_id, "version_id": seen, "key": key, "text": edit.text}
        return save_text(view, actions, SharedWork(view, actions).draft(review), edit, ActionKind.DRAFT, facts)


def clear_reply(view: View, place_id: str, review_id: str, *, is_cleared: bool = True) -> LatestReview:
    """Takes a reply off the privacy list until it changes. No pull can show that a reply was deleted."""
    with recording(view) as actions:
        review = inbox.read_review(view, place_id, review_id)
        place_id = review.place_id  # It may be on another of the business's sites.
        if not review.owner_answer:
            raise UserError("That review has no reply.")
        if is_cleared != answering.is_cleared(review, answering.clearances(actions, place_id)):
            facts = {"key": answering.reply_key(review), "is_cleared": is_cleared, "was_shown": review.is_current}
            actions.add(place_id, ActionKind.CLEARANCE, view.home.clock(), facts)
    show_at_once(view, place_id, REPLY_CHECKS, review_ids=[review.review_id])
    return review


def search_inbox(view: View, of: inbox.Inbox, words: str) -> tuple[inbox.Queue[LatestReview], str | None]:
    """Unanswered reviews with these very words, then any that means them; and why meanings were not searched."""
    keys, problem = of.holding(words), None
    try:
        keys += ((each.place_id, each.review_id) for each in search_reviews(view, words, _MOST_FOUND, of.places))
    except UserError as error:
        problem = str(error) if view.scope.is_for_operator else "Only these very words were searched for."
    keys = list(dict.fromkeys(keys))
    return inbox.Queue(len(keys), keys.__getitem__, of.waiting.read), problem


def template_list(home: Home) -> EditedList:
    return EditedList(templates_file(home), COLUMNS, load_templates)


def save_template(view: View, key: str | None, values: Mapping[str, str]) -> None:
    """Saves a template, or adds one if there is no `key`."""
    problems: dict[str, str] = {} if values["name"].strip() else {"name": "Give the template a name."}
    presets = view.directory.own_presets
    try:
        presets = {preset} if (preset := parse_template(values).preset) else presets
    except FieldErrors as error:
        problems |= error.problems
    # One that other kinds of business can use is saved, and only their places' drafts offer it.
    if all(map(is_private, presets)) and (fault := privacy_fault(view.reader, values["reply"])):
        problems["reply"] = f"{fault} Reword it, to keep patients’ privacy."
    if problems:
        raise FieldErrors(problems)
    with _editing(view) as templates:
        if any(row.values == values for row in templates.rows.values() if key in (None, row.key)):
            return
        if key is not None and key not in templates.rows:
            raise UserError("That template was renamed or deleted in the meantime. Add yours as a new one.")
        templates.save(key, values)


def remove_template(view: View, key: str) -> Mapping[str, str] | None:
    """Deletes a template and returns its values, or None if it was gone already."""
    with _editing(view) as templates:
        if row := templates.rows.get(key):
            templates.remove(key)
    return row.values if row else None


@contextmanager
def _editing(view: View) -> Iterator[EditedList]:
    with view.archive.locks.hold("reply templates"):
        yield EditedList(templates_file(view.home), COLUMNS, _load_names, multiline=["reply"])


def _load_names(path: Path) -> object:
    """Loads the list without checking its cells. `save_template` checks whole rows, as no cell is valid alone."""
    return ListFile(path, COLUMNS)
