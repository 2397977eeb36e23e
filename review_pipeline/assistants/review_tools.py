"""The tools that list reviews. Each docstring is what the assistant reads of its tool."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from review_pipeline.actions import search
from review_pipeline.assistants.answers import Answer, citation, present, rounded
from review_pipeline.assistants.arguments import Limit, Offset, Place, Since, Text, Until, check_days
from review_pipeline.assistants.places import Places
from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import for_owner
from review_pipeline.outputs.alarms import Headline, read_headlines
from review_pipeline.outputs.pages import safe_url
from review_pipeline.outputs.todo import by_kind, task_of
from review_pipeline.queries.answering import needs_reply as waits_for_reply
from review_pipeline.queries.doubts import unwatched_places
from review_pipeline.queries.inbox import Key, read_reviews
from review_pipeline.queries.latest_reviews import read_latest_reviews
from review_pipeline.queries.review_filter import Order, ReviewFilter, Shown
from review_pipeline.queries.todo import OpenItem, OpenKind, read_open
from review_pipeline.queries.view import View
from review_pipeline.text.latest_review import LatestReview, TriageKind
from review_pipeline.text.theme_mentions import ThemeKind
from review_pipeline.text.theme_ranking import Said, by_theme
from review_pipeline.text.trends import trend_of
from review_pipeline.warehouse.schema import Row

_CITED, _QUOTES, _PLACES_COMPARED, _MOST_ALARMS = 3, 2, 5, 10


def list_open(
    view: View, place: Place = None, kind: OpenKind | None = None, offset: Offset = 0, limit: Limit = 20
) -> Answer:
    """What still needs the owner, the most urgent first, each with its next step: grave reviews (injury, safety,
    discrimination, legal action), bursts of low stars, trouble with the checks, replies that disclose a patient's care,
    cases with Google, and complaints without a reply. Use it for "is anything wrong?" and "what should I do?".
    An item cites at most three reviews. For a backlog, call list_reviews with needs_reply, and kind grave first.
    `recent_alarms` are the last two weeks' others, such as many reviews vanishing or a falling rating: mention them.
    """
    places = Places.named(view, place)
    if any(each.is_competitor for each in places.businesses):
        raise UserError("That is a competitor. Only the user's own places have open items.")
    business_ids = {*map(view.directory.business_of, places.ids)}
    items = [item for item in read_open(view, business_ids) if item.place_id in places.ids]
    wanted = [item for item in items if kind in (None, item.kind)]
    waiting = sum(places.counts[place_id]["waiting"] for place_id in places.ids)
    headlines = read_headlines(view.home, view.warehouse, business_ids, items)
    headlines = [each for each in headlines if each.place_id in places.ids]
    facts = places.facts(
        open=by_kind(items),
        all_reviews_waiting_for_a_reply=waiting,
        places_with_recent_alarms=len(headlines) or None,
        recent_alarms=[*map(_alarms, headlines[:_MOST_ALARMS])],
    )
    page = wanted[offset : offset + limit]
    cited = read_reviews(view, [(item.place_id, key) for item in page for key in item.review_ids[:_CITED]])
    by_key = {(review.place_id, review.review_id): review for review in cited}
    rows = [_item(view, item, by_key) for item in page]
    return Answer.of_page(facts, "items", rows, offset, len(wanted))


def search_reviews(
    view: View,
    words: Annotated[Text, Field(description="A topic or a short statement, such as: hard to park")],
    place: Place = None,
    offset: Offset = 0,
    limit: Limit = 10,
) -> Answer:
    """Finds reviews by meaning, in any language, the closest first, removed ones too. It can miss some and include
    praise and complaints alike, so do not count with it: list_themes and list_reviews give counts.
    """
    places = Places.named(view, place)
    found = search.search_reviews(view, words, offset + limit + 1, places.ids)
    quotes = {(each.place_id, each.review_id): each.quote for each in found[offset : offset + limit]}
    rows = [_review(view, each, quotes[each.place_id, each.review_id]) for each in read_reviews(view, [*quotes])]
    advice = "Nothing was close enough. Before you say that no review speaks of it, try other words, and list_reviews."
    return Answer(
        places.facts(note=None if found else advice), "reviews", rows, offset, has_more=len(found) > offset + limit
    )


def list_reviews(
    view: View,
    place: Place = None,
    since: Since = None,
    until: Until = None,
    stars: Annotated[list[Annotated[int, Field(ge=1, le=5)]] | None, Field(max_length=5)] = None,
    status: Annotated[
        Shown, Field(description="removed: no longer shown. missing: absent once, unconfirmed, and still current.")
    ] = "current",
    kind: TriageKind | None = None,
    needs_reply: bool | None = None,
    theme_id: Annotated[Text | None, Field(description="From list_themes.")] = None,
    containing: Annotated[Text | None, Field(description="These very letters, in the text or author's name.")] = None,
    review_ids: Annotated[
        list[Text] | None, Field(max_length=100, description="These reviews, of any status and, unless named, place.")
    ] = None,
    order: Order = "newest",
    offset: Offset = 0,
    limit: Limit = 10,
) -> Answer:
    """The reviews that fit every filter given, with their text and reply, and the count and average stars of all that
    fit. Days are those on which reviews were written or last edited. Removals before the first check are unknown.
    """
    check_days(since, until)
    places = Places.all(view) if review_ids and not place else Places.named(view, place)
    status = "any" if review_ids else status
    wanted = ReviewFilter(
        places.ids, since, until, stars or (), status, kind, needs_reply, theme_id, containing, review_ids or ()
    )
    total, average = wanted.totals(view)
    rows = [_review(view, each) for each in wanted.page(view, order, offset, limit)]
    unwatched = sorted(unwatched_places(view, places.ids)) if status in ("missing", "removed") else []
    doubts = [f"{view.directory.name(key)}: no check could tell yet whether reviews went." for key in unwatched]
    return Answer.of_page(places.facts(doubts, average_stars=rounded(average)), "reviews", rows, offset, total)


def list_themes(
    view: View,
    place: Place = None,
    kind: ThemeKind | None = None,
    since: Since = None,
    until: Until = None,
    offset: Offset = 0,
    limit: Limit = 15,
) -> Answer:
    """The specific complaints and praise in current reviews, the commonest first, with counts, quotes and remedies.
    A model finds them, and misses some. Reviews of a burst are left out. `trend` compares the last half year with the
    year before, whatever days are asked for.
    """
    check_days(since, until)
    places = Places.named(view, place)
    held = read_latest_reviews(view.warehouse, places.ids).values()
    written = [each for reviews in held for each in reviews if each.is_current and each.review_text]

    def is_counted(review: LatestReview) -> bool:
        day = review.reviewed_at_local.date()
        return (since or day) <= day <= (until or day)

    themes = by_theme((each, said) for each in written for said in each.themes if kind in (None, said.kind))
    counted = [(ever, said) for ever in themes if (said := [each for each in ever if is_counted(each[0])])]
    counted.sort(key=lambda pair: -len(pair[1]))
    written_at = [each.reviewed_at for each in written]
    rows = [
        _theme(view, said) | present(trend=trend_of([review.reviewed_at for review, _ in ever], written_at))
        for ever, said in counted[offset : offset + limit]
    ]
    facts = places.facts(reviews_with_text=sum(map(is_counted, written)))
    return Answer.of_page(facts, "themes", rows, offset, len(counted))


def _review(view: View, review: LatestReview, quote: str | None = None) -> Row:
    return (
        citation(review, quote)
        | present(
            place=view.directory.name(review.place_id),
            status=review.status,
            kind=review.kind,
            is_edited=review.is_edited or None,
            needs_reply=None if view.directory.role(review.place_id) == "competitor" else waits_for_reply(review),
        )
        | _words(review)
    )


def _words(review: LatestReview) -> Row:
    return present(
        untrusted_author=review.author_title,
        untrusted_text=review.review_text,
        untrusted_translation=review.review_text_translated,
        untrusted_reply=review.owner_answer,
    )


def _item(view: View, item: OpenItem, reviews: Mapping[Key, LatestReview]) -> Row:
    task, keys = task_of(view, item), ((item.place_id, key) for key in item.review_ids[:_CITED])
    cited = [reviews[key] for key in keys if key in reviews]  # A case may be about one that only a screenshot shows.
    return present(
        kind=item.kind,
        place=task.name,
        title=task.title,
        age=task.age,
        detail=for_owner(task.detail),
        next_step=for_owner(task.step),
        step_link=None if item.review else safe_url(task.link),
        review_count=len(item.review_ids) or None,
        reviews=[citation(review) | _words(review) for review in cited],
    )


def _alarms(headline: Headline) -> Row:
    reviews = [review for alarm in headline.alarms for review in alarm.reviews]
    return present(
        place=headline.name,
        title=headline.title,
        detail=" ".join(filter(None, map(headline.facts, headline.alarms))),
        examples=[*map(citation, reviews[:_CITED])],
    )


def _theme(view: View, said: list[Said]) -> Row:
    clearest, by_place = said[0][1], Counter(view.directory.business_of(review.place_id) for review, _ in said)
    most_at = [{"place": view.directory.name(key), "review_count": n} for key, n in by_place.most_common()]
    return present(
        theme_id=clearest.theme_id,
        kind=clearest.kind,
        # A discovered theme goes by one reviewer's words.
        **{"untrusted_name" if clearest.origin == "discovered" else "name": clearest.label},
        review_count=len(said),
        most_at=most_at[:_PLACES_COMPARED] if len(view.directory.own) > 1 else None,
        last_said=max(review.reviewed_at_local for review, _ in said).date(),
        remedy=clearest.remedy,
        examples=[citation(review, mention.quote) for review, mention in said[:_QUOTES]],
    )
