"""The specific things that recur in a place's reviews, across wordings and languages."""

from collections.abc import Collection, Iterator, Sequence

from review_pipeline.config.presets import Preset
from review_pipeline.text.catalogue.discovery import discover
from review_pipeline.text.catalogue.entries import load_catalogue
from review_pipeline.text.catalogue.matching import OwnProblem, clearest, find_matches
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.statements import Statement
from review_pipeline.text.theme_mentions import Origin, ThemeMention
from review_pipeline.text.theme_ranking import MIN_REVIEWS


def find_mentions(
    statements: Sequence[Statement],
    preset: Preset,
    own: Sequence[OwnProblem] = (),
    excluded: Collection[tuple[str, str]] = (),
) -> Iterator[tuple[LatestReview, ThemeMention]]:
    """Each theme that each current review names, however rare. A discovered theme must recur.

    `excluded` holds the pairs of `review_id` and `theme_id` that were marked "not about this".
    """
    owned = {each.theme_id: each for each in own}
    current = [each for each in statements if each.review.is_current]
    matches = find_matches(current, preset, own, excluded)
    for key, kind, statement, certainty in matches:
        named = owned.get(key) or load_catalogue()[key]
        origin: Origin = "own" if key in owned else "catalogue"
        yield statement.review, ThemeMention(key, kind, origin, named.name, named.remedy, statement.text, certainty)
    taken = {id(match.statement) for match in matches}  # A point that the owner has named is not discovered again.
    for group in discover(statements, preset):
        free = [each for each in group if each.statement.review.is_current and id(each.statement) not in taken]
        if len(said := clearest(free, excluded)) >= MIN_REVIEWS:
            label = said[0].statement.text
            for key, kind, statement, certainty in said:
                yield statement.review, ThemeMention(key, kind, "discovered", label, None, statement.text, certainty)
