"""Alarms in an owner's words: one headline for each listing. They say what was seen, and never why."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from math import ceil
from typing import NamedTuple
from urllib.parse import urlencode

from review_pipeline.config.home import Home
from review_pipeline.outputs.formats import counted, day, listed
from review_pipeline.queries.alarms import STANDS_FOR, read_alarms
from review_pipeline.queries.directory import Directory
from review_pipeline.queries.todo import OpenItem
from review_pipeline.reviews.alarms.models import Alarm, Burst, Fall, Grave, SeenReview, Sweep
from review_pipeline.reviews.sites import is_google, site_name, site_of
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.rows import as_stored

_GRAVEST_FIRST = (Grave, Burst, Sweep, Fall)


class Piece(NamedTuple):
    text: str
    title: str = ""  # Of the reviews that the text counts, if it does.
    review_ids: Sequence[str] = ()


@dataclass(frozen=True)
class Headline:
    place_id: str
    name: str
    zone: tzinfo
    alarms: Sequence[Alarm]
    business_id: str  # `name` is this business's.

    @property
    def site_name(self) -> str:
        return site_name(site_of(self.place_id))

    @property
    def title(self) -> str:
        """What was seen, in one line that holds no user's text."""
        return "; ".join(piece.text for piece in self.phrases)

    @property
    def phrases(self) -> list[Piece]:
        """The title's phrases, each with the reviews that it tells of. The grave reviews share the first."""
        phrases = []
        if grave := [alarm for alarm in self.alarms if isinstance(alarm, Grave)]:
            who = "a review speaks" if len(grave) == 1 else f"{len(grave):,} reviews speak"
            text = f"{who} of {listed([*dict.fromkeys(topic for alarm in grave for topic in alarm.topics)])}"
            phrases.append(
                Piece(text, "Raised an alarm by its words" + self._on, [alarm.review.review_id for alarm in grave])
            )
        for alarm in self.alarms:
            if not isinstance(alarm, Grave):
                count = next((piece for piece in self.pieces(alarm) if piece.title), Piece(""))
                phrases.append(count._replace(text=_phrase(alarm)))
        first, *others = phrases
        if not is_google(self.place_id):
            first = first._replace(text=f"on {self.site_name}, {first.text}")
        return [first._replace(text=first.text[0].upper() + first.text[1:]), *others]

    @property
    def order(self) -> tuple[int, int, str]:
        rank = min(_GRAVEST_FIRST.index(type(alarm)) for alarm in self.alarms)
        return rank, -sum(len(alarm.reviews) for alarm in self.alarms), self.name.casefold()

    def day(self, moment: datetime) -> str:
        return day(moment.replace(tzinfo=UTC).astimezone(self.zone))

    def quote(self, alarm: Alarm) -> str:
        return alarm.quote if isinstance(alarm, Grave) else ""

    def facts(self, alarm: Alarm) -> str:
        """What was seen, in sentences. Empty for a grave review, which speaks for itself."""
        return "".join(piece.text for piece in self.pieces(alarm))

    def pieces(self, alarm: Alarm) -> list[Piece]:
        """The facts, cut where a page makes a count a link."""
        if isinstance(alarm, Burst):
            return [*self._of_burst(alarm)]
        if isinstance(alarm, Sweep):
            return [*self._of_sweep(alarm)]
        return [*self._of_fall(alarm)] if isinstance(alarm, Fall) else []

    def case_path(self, alarm: Alarm) -> str:
        """Where the app opens a case to restore a sweep's reviews. Empty if there is nothing to ask of Google."""
        review_ids = [review.review_id for review in alarm.reviews if isinstance(alarm, Sweep) and not review.is_low]
        query = urlencode({"kind": "restore", "place": self.place_id, "review": review_ids}, doseq=True)
        return f"/cases/new?{query}" if review_ids and is_google(self.place_id) else ""

    @property
    def _on(self) -> str:
        """Tells the titles of its links from those of the business's other headlines."""
        return "" if is_google(self.place_id) else f" on {self.site_name}"

    def _of_burst(self, burst: Burst) -> Iterator[Piece]:
        first, last = (self.day(burst.reviews[end].reviewed_at) for end in (0, -1))
        when, name = f"on {first}" if first == last else f"from {first} to {last}", f"Burst of {first}{self._on}"
        yield _count(burst.reviews, name, " reviews")
        yield Piece(f" of one or two stars were written {when}. {_usual(burst.usual_a_week)}")
        if burst.rating_before and burst.rating_after:
            before, after = f"{burst.rating_before:.1f}", f"{burst.rating_after:.1f}"
            yield Piece(f" The rating {'is still' if before == after else f'went from {before} to'} {after}.")
        for reviews, title, words in (
            (burst.crowded, "hours apart", burst.crowded and f"came within {_span(burst.crowded)}"),
            (burst.alike, "near-identical texts", "have near-identical texts"),
            (burst.first_timers, "first-time reviewers", "are by first-time reviewers"),
            ([each for each in burst.reviews if each.removed_at], "no longer shown", "are no longer shown"),
        ):
            if len(reviews) > 1:
                start, of = (" All ", "") if len(reviews) == len(burst.reviews) else (" ", " of them")
                yield from (Piece(start), _count(reviews, f"{name}: {title}"), Piece(f"{of} {words}."))

    def _of_sweep(self, sweep: Sweep) -> Iterator[Piece]:
        missed = self.day(min(review.missing_at or sweep.raised_at for review in sweep.reviews))
        yield _count(sweep.reviews, f"Sweep of {missed}", " reviews")
        if sweep.is_confirmed:
            yield Piece(f" are no longer shown on Google. They were first missed on {missed}.")
        else:
            yield Piece(f" were first missed on {missed}, and Google’s total fell too. This is not confirmed yet.")

    def _of_fall(self, fall: Fall) -> Iterator[Piece]:
        since, until = self.day(fall.since), self.day(fall.raised_at)
        if fall.is_googles:
            yield Piece(f"{self.site_name} showed {fall.before:.1f} on {since}, and {fall.after:.1f} on {until}.")
        else:
            yield from (Piece("The "), _count(fall.reviews, f"Fall since {since}{self._on}", " reviews"))
            yield Piece(f" from {since} to {until} average {fall.after:.1f} stars,")
            yield Piece(f" against {fall.before:.1f} in the year before.")


def read_headlines(
    home: Home, warehouse: Warehouse, place_ids: Collection[str], open_items: Sequence[OpenItem] = ()
) -> list[Headline]:
    """These businesses' recent alarms, gravest first, less those that are handled or that `open_items` tell of.

    Competitors and removed places have none.
    """
    settings, directory = home.settings, Directory.read(home.settings, warehouse)
    own = {each: key for key in directory.own.keys() & set(place_ids) for each in directory.listings[key]}
    since = as_stored(home.clock()) - STANDS_FOR
    listed_keys = {(item.place_id, item.kind == "grave", key) for item in open_items for key in item.review_ids}

    def is_listed(place_id: str, alarm: Alarm) -> bool:
        keys = ((place_id, isinstance(alarm, Grave), review.review_id) for review in alarm.reviews)
        return isinstance(alarm, Grave | Burst) and not listed_keys.isdisjoint(keys)

    headlines = (
        Headline(place_id, directory.name(own[place_id]), settings.zone_of(place_id), others, own[place_id])
        for place_id, alarms in read_alarms(warehouse, own, since, with_handled=False).items()
        if (others := [alarm for alarm in alarms if not is_listed(place_id, alarm)])
    )
    return sorted(headlines, key=lambda headline: headline.order)


def _count(reviews: Sequence[SeenReview], title: str, noun: str = "") -> Piece:
    return Piece(f"{len(reviews):,}{noun}", title, [review.review_id for review in reviews])


def _phrase(alarm: Burst | Fall | Sweep) -> str:
    if isinstance(alarm, Burst):
        return f"{len(alarm.reviews):,} low-star reviews in {_span(alarm.reviews)}"
    if isinstance(alarm, Sweep):
        return f"{len(alarm.reviews):,} reviews are {'no longer shown' if alarm.is_confirmed else 'missing'}"
    what = "the rating" if alarm.is_googles else "recent reviews’ average"
    return f"{what} fell from {alarm.before:.1f} to {alarm.after:.1f}"


def _span(reviews: Sequence[SeenReview]) -> str:
    hours = max(ceil((reviews[-1].reviewed_at - reviews[0].reviewed_at) / timedelta(hours=1)), 1)
    return counted(hours, "hour") if hours <= 48 else counted(ceil(hours / 24), "day")


def _usual(a_week: float) -> str:
    for period, weeks in (("week", 1), ("month", 52 / 12), ("year", 52)):
        if a_week * weeks >= 0.95:
            return f"About {round(a_week * weeks):,} a {period} is usual here."
    return "There was none in the year before."
