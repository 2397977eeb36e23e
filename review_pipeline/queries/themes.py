"""One of the reader's own places, as its themes are corrected: every theme that its reviews name, and their clauses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.queries.corrections import AddedProblem, Corrections
from review_pipeline.queries.latest_reviews import newest_first, read_latest_reviews
from review_pipeline.queries.scope import NotFound
from review_pipeline.queries.view import View
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.reader import PASSAGES
from review_pipeline.text.statements import Statement, statements_of
from review_pipeline.text.theme_ranking import Said, by_theme


@dataclass(frozen=True)
class PlaceTheme:
    theme_id: str
    label: str
    kind: str | None = None  # None once the marks have left no review in it.
    origin: str | None = None
    said: Sequence[Said] = ()
    excluded: Sequence[LatestReview] = ()  # Marked as not about it.

    @property
    def newest_first(self) -> list[Said]:
        return sorted(self.said, key=lambda each: each[0].reviewed_at, reverse=True)


def read_themes(view: View, place_id: str) -> list[PlaceTheme]:
    """The commonest first. After them come those that no review counts for, if the owner added or emptied them."""
    reviews = [review for review in read_business_reviews(view, place_id) if review.is_current]
    corrections = read_corrections(view, place_id)
    named: dict[str, tuple[str, str | None, str | None, Sequence[Said]]] = {
        said[0][1].theme_id: (said[0][1].label, said[0][1].kind, said[0][1].origin, said)
        for said in by_theme((review, mention) for review in reviews for mention in review.themes)
    }
    for problem in corrections.problems:
        named.setdefault(problem.theme_id, (problem.name, "complaint", "own", ()))
    excluded, labels = corrections.excluded(reviews), corrections.marked_labels
    for theme_id in sorted({theme_id for _, theme_id in excluded} - corrections.ever_added.keys()):
        named.setdefault(theme_id, (labels[theme_id], None, None, ()))
    return [
        PlaceTheme(key, *values, [review for review in reviews if excluded and (review.review_id, key) in excluded])
        for key, values in named.items()
    ]


def read_theme(view: View, place_id: str, theme_id: str) -> PlaceTheme:
    for theme in read_themes(view, place_id):
        if theme.theme_id == theme_id:
            return theme
    raise NotFound("This place has no such theme. It may have been removed.")


def read_corrections(view: View, place_id: str) -> Corrections:
    return Corrections(UserActions(view.archive), view.require(place_id))


def read_added_problem(view: View, place_id: str, theme_id: str) -> AddedProblem:
    for problem in read_corrections(view, place_id).problems:
        if problem.theme_id == theme_id:
            return problem
    raise NotFound("This place has no such problem of your own. It may have been removed.")


def read_business_reviews(view: View, place_id: str) -> list[LatestReview]:
    """The business's reviews on all its sites."""
    by_listing = read_latest_reviews(view.warehouse, view.directory.listings[view.own_place(place_id)])
    return newest_first(review for reviews in by_listing.values() for review in reviews)


def read_statements(view: View, place_id: str) -> list[Statement]:
    """The clauses that a run has read so far. It reads no others, so a click never waits for a first load."""
    return statements_of(read_business_reviews(view, place_id), partial(view.reader.recall, PASSAGES))
