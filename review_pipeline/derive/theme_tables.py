"""The rows of theme_mentions, and of the themes that are ranked from them. A business's sites are read together."""

import json
from collections.abc import Iterable, Iterator, Sequence

from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.config.home import Home
from review_pipeline.derive.changed_places import ChangedPlaces, places_with_reviews
from review_pipeline.derive.statements import place_statements, version_columns
from review_pipeline.derive.windows import Derived
from review_pipeline.queries.corrections import CORRECTIONS, AddedProblem, Corrections
from review_pipeline.text.catalogue.entries import catalogue_digest
from review_pipeline.text.catalogue.matching import Example, OwnProblem
from review_pipeline.text.catalogue.themes import find_mentions
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.reader import PASSAGES, TextReader
from review_pipeline.text.statements import Statement
from review_pipeline.text.theme_ranking import Said, rank_themes
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.contents import Part
from review_pipeline.warehouse.schema import Row
from review_pipeline.warehouse.tables import REVIEW_TRIAGE, THEME_MENTIONS, THEMES


def theme_mentions(home: Home, mirror: Mirror, reader: TextReader) -> Derived:
    warehouse, actions = mirror.warehouse, UserActions(mirror.archive)
    corrected = {place_id for kind in CORRECTIONS for place_id in actions.places_with(kind)}
    of_place = {key: [action.action_id for action in actions.of(key, *CORRECTIONS)] for key in corrected}
    model, preset_of, catalogue = reader.cache_key(PASSAGES), home.settings.preset_of, catalogue_digest()
    changed = ChangedPlaces(
        warehouse, THEME_MENTIONS, lambda key: (model, preset_of(key), catalogue), of_place=of_place, by_business=True
    )
    rows = [
        row
        for place, statements in place_statements(warehouse, reader, changed.ids, by_business=True)
        for row in mention_rows(home, reader, statements, Corrections(actions, place["place_id"]))
    ]
    return changed.derived(home, rows)


def themes(home: Home, warehouse: Warehouse) -> Derived:
    parts = [Part(THEME_MENTIONS), Part(REVIEW_TRIAGE, ["review_id"], "is_in_burst")]
    changed = ChangedPlaces(warehouse, THEMES, None, parts, by_business=True)
    rows = [
        row | {"place_id": place["place_id"]}
        for place, reviews in places_with_reviews(warehouse, changed.ids, by_business=True)
        for row in theme_rows(reviews)
    ]
    return changed.derived(home, rows)


def mention_rows(
    home: Home, reader: TextReader, statements: Sequence[Statement], corrections: Corrections
) -> Iterator[Row]:
    for review, mention in match_themes(home, reader, statements, corrections.problems, corrections):
        yield mention._asdict() | version_columns(home, review)


def match_themes(
    home: Home,
    reader: TextReader,
    statements: Sequence[Statement],
    added: Iterable[AddedProblem],
    corrections: Corrections,
) -> list[Said]:
    """The themes of the preset's catalogue and of `added` that one place's reviews name, less those left out."""
    if not statements:
        return []
    reviews = list({each.review.review_id: each.review for each in statements}.values())
    own = [each for problem in added if (each := _with_meanings(reader, problem, statements)).examples]
    preset = home.settings.preset_of(reviews[0].place_id)
    return list(find_mentions(statements, preset, own, corrections.excluded(reviews)))


def theme_rows(reviews: Iterable[LatestReview]) -> Iterator[Row]:
    """Rows of themes, less place_id."""
    written = [review for review in reviews if review.is_current and review.review_text and not review.is_in_burst]
    mentions = ((review, mention) for review in written for mention in review.themes)
    # The newest are read first. Counting the older ones meanwhile would make every theme seem to be rising.
    since = min((review.reviewed_at for review in written if review.label or review.themes), default=None)
    for theme in rank_themes(mentions, [each.reviewed_at for each in written if since and each.reviewed_at >= since]):
        quotes = [quote._asdict() for quote in theme.reviews]
        yield vars(theme) | {"review_count": len(quotes), "reviews": json.dumps(quotes, ensure_ascii=False)}


def _with_meanings(reader: TextReader, problem: AddedProblem, statements: Sequence[Statement]) -> OwnProblem:
    """An example means what it does in its review. One whose review has been edited since is read by itself."""
    texts = {each.quote for each in problem.examples}
    meanings = {each.text: each.passage.meaning for each in statements if each.text in texts}
    alone = reader.passages(sorted(texts - meanings.keys()))
    examples = [
        *(Example(text, meaning) for text, meaning in meanings.items()),
        *(Example(text, passage.meaning) for text in sorted(alone) for passage in alone[text]),
    ]
    return OwnProblem(problem.theme_id, problem.name, examples, problem.remedy)
