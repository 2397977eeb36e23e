"""The themes and topics that came up in a month, and what was said of each person in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from review_pipeline.outputs.report.labelled import Labelled, by_aspect
from review_pipeline.queries.months import MonthFigures
from review_pipeline.queries.places import ReportPlace
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.theme_ranking import SHOWN
from review_pipeline.warehouse.rows import grouped
from review_pipeline.warehouse.schema import Row

_READABLE_LENGTHS = range(20, 91)


@dataclass(frozen=True)
class MonthTheme:
    kind: str
    label: str
    is_quote: bool  # A discovered theme has no name, and goes by one reviewer's words.
    now: list[LatestReview] = field(default_factory=list)
    before: list[LatestReview] = field(default_factory=list)
    quotes: dict[str, str] = field(default_factory=dict)  # By review id.

    @property
    def name(self) -> str:
        return f"“{self.label}”" if self.is_quote else self.label


@dataclass(frozen=True)
class MonthTopic:
    aspect: str
    now: Sequence[LatestReview]
    before: Sequence[LatestReview]
    example: tuple[str, LatestReview] | None


@dataclass(frozen=True)
class MonthPerson:
    place: ReportPlace
    name: str
    said: Labelled
    quotes: Mapping[str, str]  # By review id.

    @property
    def examples(self) -> list[tuple[str, LatestReview]]:
        """One praise and one complaint where there are both, each as its label and review."""
        told = [label for label in ("positive", "negative") if self.said.having(label)]
        return [(label, max(self.said.having(label), key=self._merit)) for label in told or list(self.said.labels)[:1]]

    def _merit(self, review: LatestReview) -> tuple[bool, object]:
        return len(self.quotes[review.review_id]) in _READABLE_LENGTHS, review.reviewed_at


def themes_of(now: MonthFigures, before: MonthFigures) -> list[MonthTheme]:
    """Every theme that either month's reviews name, the commonest first and discovered ones last.

    The figures may be of several locations, whose themes of the same name are then one.
    """
    themes: dict[tuple[str, str], MonthTheme] = {}
    for month in (now, before):
        for review, mention in ((each, said) for each in month.reviews for said in each.themes):
            new = MonthTheme(mention.kind, mention.label, mention.origin == "discovered")
            theme = themes.setdefault((new.kind, new.name), new)
            (theme.now if month is now else theme.before).append(review)
            theme.quotes[review.review_id] = mention.quote
    return sorted(themes.values(), key=lambda each: (each.is_quote, -len(each.now), len(each.before), each.label))


def recurring(themes: Sequence[MonthTheme], kind: str) -> list[MonthTheme]:
    """Up to ten themes of the month that more than one review names, counting the month before."""
    return [each for each in themes if each.kind == kind and each.now and len(each.now + each.before) > 1][:SHOWN]


def topics_of(now: MonthFigures, before: MonthFigures, label: str) -> list[MonthTopic]:
    """The aspects that drew this label, the most often first. No two share a quote if they can help it.

    A burst's reviews are left out, as they are of the themes.
    """
    quoted: set[str] = set()

    def merit(example: tuple[str, LatestReview]) -> tuple[bool, bool, bool]:
        quote, review = example
        is_borne_out = (review.review_rating > 3) == (label == "positive")
        return is_borne_out, quote not in quoted, len(quote) in _READABLE_LENGTHS

    latest, earlier = (by_aspect(each for each in month.reviews if not each.is_in_burst) for month in (now, before))
    having, topics = {aspect: said.having(label) for aspect, said in latest.items() if said.having(label)}, []
    # The rarest chooses first, having the least to choose from.
    for aspect, reviews in sorted(having.items(), key=lambda item: len(item[1])):
        quotes = [(o.quote, review) for review in reviews for o in review.opinions if o.aspect == aspect and o.quote]
        if example := max(quotes, key=merit, default=None):
            quoted.add(example[0])
        topics.append(MonthTopic(aspect, reviews, earlier.get(aspect, Labelled()).having(label), example))
    return sorted(topics, key=lambda topic: -len(topic.now))


def people_of(place: ReportPlace, mentions: Sequence[Row], now: MonthFigures) -> Iterator[MonthPerson]:
    reviews = {review.version_id: review for review in now.reviews}
    mentions = [row for row in mentions if row["version_id"] in reviews]
    for name, rows in grouped(mentions, "person").items():
        said = Labelled()
        for row in sorted(rows, key=lambda row: row["review_id"]):
            said.add(reviews[row["version_id"]], row["label"] or "unscored")
        yield MonthPerson(place, name, said, {row["review_id"]: row["quote"] or name for row in rows})
