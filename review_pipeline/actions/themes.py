"""Correcting a place's themes: a problem of the owner's own, and marking a review as not about a theme."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from review_pipeline.actions.recording import recording, typed_text
from review_pipeline.actions.search import search_reviews
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.common.hashing import short_hash
from review_pipeline.config.presets import Preset
from review_pipeline.derive.theme_tables import match_themes
from review_pipeline.derive.user_action_tables import show_at_once
from review_pipeline.queries.answering import cite
from review_pipeline.queries.corrections import AddedProblem, Corrections
from review_pipeline.queries.scope import NotFound
from review_pipeline.queries.themes import (
    read_added_problem,
    read_business_reviews,
    read_corrections,
    read_statements,
    read_theme,
)
from review_pipeline.queries.view import View
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.text.catalogue.entries import load_catalogue
from review_pipeline.text.insights import Quote
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.theme_ranking import SHOWN, Said
from review_pipeline.warehouse.tables import THEME_MENTIONS

MAX_NAME_CHARS, MAX_REMEDY_CHARS = 60, 300
_MAX_EXAMPLES = 20
_OFFERED, _SEARCHED = 12, 60


def mark_review(
    view: View, place_id: str, theme_id: str, review_id: str, *, is_excluded: bool = True, version_id: str = ""
) -> LatestReview:
    """Marks a review as not about a theme, or takes that back. `version_id` is the version that the owner saw."""
    _require_scorer(view)
    theme = read_theme(view, place_id, theme_id)
    if not (
        review := next((each for each in read_business_reviews(view, place_id) if each.review_id == review_id), None)
    ):
        raise NotFound("This place has no such review.")
    if is_excluded and version_id not in ("", review.version_id):
        raise UserError("That review was edited since you looked, so it stays. Read it again.")
    with recording(view) as actions:
        if ((review_id, theme_id) in Corrections(actions, place_id).excluded([review])) != is_excluded:
            facts = {"theme_id": theme_id, "label": theme.label, "reviews": [cite(review).to_json()]}
            actions.add(place_id, ActionKind.EXCLUSION, view.home.clock(), facts | {"is_excluded": is_excluded})
    show_at_once(view, place_id, THEME_MENTIONS)
    return review


def remove_problem(view: View, place_id: str, theme_id: str, *, is_removed: bool = True) -> AddedProblem:
    """Removes a problem of the owner's own, or brings it back."""
    if not (problem := read_corrections(view, place_id).ever_added.get(theme_id)):
        raise NotFound("This place has no such problem of your own.")
    return _record(view, place_id, replace(problem, is_removed=is_removed))


def example_key(quote: Quote) -> str:
    """What a form calls a clause by."""
    return short_hash(tuple(quote), 16)


class ProblemEditor:
    """Adds a problem of the owner's own to a place, or changes the one with `theme_id`."""

    def __init__(self, view: View, place_id: str, theme_id: str = "") -> None:
        self._view, self._place_id = view, place_id
        self.saved = read_added_problem(view, place_id, theme_id) if theme_id else None
        self._statements = read_statements(view, place_id)

    def chosen(self, keys: Collection[str]) -> list[Quote]:
        return [quote for key, quote in self._choices.items() if key in keys]

    def offered(self, words: str) -> list[Quote]:
        """Clauses to choose from, each wording once.

        They are those that mean or hold these words, praise last; without words, new complaints that no theme quotes.
        """
        newest = [each for each in reversed(self._statements) if each.review.is_current]
        if words:
            found = search_reviews(self._view.of_places([self._place_id]), words, _SEARCHED)
            order, terms = {each.quote: at for at, each in enumerate(found)}, words.casefold().split()
            fitting = [each for each in newest if each.text in order or all(t in each.text.casefold() for t in terms)]
            fitting.sort(key=lambda each: (each.passage.label == "positive", order.get(each.text, len(found))))
        else:
            quoted = {mention.quote for each in newest for mention in each.review.themes}
            fitting = [each for each in newest if each.passage.label == "negative" and each.text not in quoted]
        return [*{each.text: Quote(each.review.review_id, each.text) for each in fitting}.values()][:_OFFERED]

    def preview(self, keys: Collection[str]) -> list[Said]:
        """The reviews that the problem would count with these examples, the surest first. Nothing is recorded."""
        if not (examples := tuple(self.chosen(keys))):
            return []
        view, problem = self._view, AddedProblem(self.saved.theme_id if self.saved else "own-new", "", None, examples)
        corrections = read_corrections(view, self._place_id)
        added = {each.theme_id: each for each in (*corrections.problems, problem)}.values()
        found = match_themes(view.home, view.reader, self._statements, added, corrections)
        return [(review, mention) for review, mention in found if mention.theme_id == problem.theme_id]

    def save(self, name: str, remedy: str, keys: Collection[str]) -> AddedProblem:
        name = " ".join(typed_text("name", name, MAX_NAME_CHARS).split())
        remedy, examples = typed_text("remedy", remedy, MAX_REMEDY_CHARS), tuple(self.chosen(keys))
        problems = {} if name else {"name": "Give the problem a name."}
        if not 1 <= len(examples) <= _MAX_EXAMPLES:
            problems["example"] = f"Tick between 1 and {_MAX_EXAMPLES} remarks that show the problem."
        elif len(examples) < len(set(keys)):
            problems["example"] = "A review that you ticked has changed since. Check what is ticked, and save again."
        if problems:
            raise FieldErrors(problems)
        theme_id = self.saved.theme_id if self.saved else self._new_id(name, examples)
        return _record(self._view, self._place_id, AddedProblem(theme_id, name, remedy or None, examples))

    @cached_property
    def _choices(self) -> dict[str, Quote]:
        """By key. An example that is saved stays one, though its review is edited or removed."""
        current = (Quote(each.review.review_id, each.text) for each in self._statements if each.review.is_current)
        return {example_key(quote): quote for quote in (*(self.saved.examples if self.saved else ()), *current)}

    def _new_id(self, name: str, examples: Sequence[Quote]) -> str:
        """An id that is the same if the form is sent twice, and that no earlier problem had under another name."""
        earlier = read_corrections(self._view, self._place_id).ever_added.values()
        others = [each.theme_id for each in earlier if each.is_removed or each.name != name]
        return "own-" + short_hash((self._place_id, name, examples, others), 8)


def _record(view: View, place_id: str, problem: AddedProblem) -> AddedProblem:
    _require_scorer(view)
    with recording(view) as actions:
        corrections = Corrections(actions, place_id)
        if not problem.is_removed:
            others = [each for each in corrections.problems if each.theme_id != problem.theme_id]
            _check_beside(view.home.settings.preset_of(place_id), problem, others)
        if corrections.ever_added.get(problem.theme_id) != problem:
            actions.add(place_id, ActionKind.PROBLEM, view.home.clock(), problem.to_json())
    show_at_once(view, place_id, THEME_MENTIONS)
    return problem


def _check_beside(preset: Preset, problem: AddedProblem, others: Sequence[AddedProblem]) -> None:
    """Refuses a name that is in use, and more problems than a page shows."""
    shipped = [entry.name for entry in load_catalogue().values() if entry.kind != "none" and entry.applies_to(preset)]
    if problem.name.casefold() in map(str.casefold, [*shipped, *(each.name for each in others)]):
        raise FieldErrors({"name": "Reviews are already counted under that name. Choose another."})
    if len(others) >= SHOWN:
        raise UserError(f"A place has up to {SHOWN} problems of your own. Remove one first.")


def _require_scorer(view: View) -> None:
    if not view.reader.is_scoring:
        raise UserError("Text analysis is switched off, so there are no themes to correct.")
