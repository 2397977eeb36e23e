"""What reviewers praise and complain of."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from review_pipeline.outputs.formats import signed
from review_pipeline.outputs.report.charts import Chart, Periods, chart, recent_periods
from review_pipeline.outputs.report.records import PlaceRecords
from review_pipeline.queries.latest_reviews import LatestReview
from review_pipeline.text.insights import extractive_summary
from review_pipeline.warehouse.schema import Row

_BINS = 10
_QUOTES_SHOWN = 2

LabelCounts = Counter[str]


@dataclass(frozen=True)
class Opinions:
    labels: LabelCounts
    read_count: int
    left_out_count: int
    issues: Sequence[Row]
    strengths: Sequence[Row]
    aspects: Mapping[str, LabelCounts]  # Most mentioned first.
    periods: Periods | None
    over_time: Mapping[tuple[str, str], LabelCounts]  # By aspect and period.
    median_score: float
    spread: Chart
    disagreements: Sequence[LatestReview]


def count_aspects(reviews: Sequence[LatestReview]) -> dict[str, LabelCounts]:
    counts: dict[str, LabelCounts] = defaultdict(Counter)
    for review in reviews:
        for opinion in review.opinions:
            counts[opinion.aspect][opinion.label] += 1
    return dict(sorted(counts.items(), key=lambda item: (-item[1].total(), item[0])))


def summarise_opinions(records: PlaceRecords, insights: Sequence[Row]) -> Opinions | None:
    """None where no text has been scored."""
    reviews = records.current
    scores = [review.score for review in reviews if review.score is not None]
    if not scores:
        return None
    speaking = [review for review in reviews if review.opinions]
    periods = recent_periods([review.reviewed_at_local for review in speaking]) if speaking else None
    over_time: dict[tuple[str, str], LabelCounts] = defaultdict(Counter)
    if periods:
        for review in speaking:
            period = periods.label_of(review.reviewed_at_local)
            for opinion in review.opinions:
                over_time[opinion.aspect, period][opinion.label] += 1
    quoted: set[str] = set()
    cards = [_card(records, row, quoted) for row in sorted(insights, key=lambda row: (row["position"], row["kind"]))]
    return Opinions(
        labels=Counter(review.label for review in reviews if review.label),
        read_count=sum(review.aspects_read for review in reviews),
        left_out_count=sum(review.is_left_out for review in reviews),
        issues=[card for card in cards if card["kind"] == "issue"],
        strengths=[card for card in cards if card["kind"] == "strength"],
        aspects=count_aspects(reviews),
        periods=periods,
        over_time=over_time,
        median_score=median(scores),
        spread=_spread(scores),
        disagreements=sorted(filter(disagrees, reviews), key=lambda review: -abs(review.score or 0)),
    )


def disagrees(review: LatestReview) -> bool:
    """Whether the words say the opposite of the stars."""
    stars = review.review_rating
    return (stars >= 4 and review.label == "negative") or (stars <= 2 and review.label == "positive")


def _card(records: PlaceRecords, insight: Row, quoted: set[str]) -> Row:
    """Prefers reviews that no other card has quoted, and adds its own to `quoted`."""
    quotes = sorted(json.loads(insight["quotes"]), key=lambda quote: quote["review_id"] in quoted)[:_QUOTES_SHOWN]
    quoted.update(quote["review_id"] for quote in quotes)
    counts = {name: insight[name] for name in ("kind", "aspect", "review_count", "mention_count")}
    # The card shows the counts and the quotes, which an extractive summary would only repeat.
    is_extractive = insight["summary"].startswith(extractive_summary(**counts, quote=None))
    shown = [(quote["quote"], review) for quote in quotes if (review := records.by_id.get(quote["review_id"]))]
    return insight | {"quotes": shown, "summary": None if is_extractive else insight["summary"]}


def _spread(scores: Sequence[float]) -> Chart:
    counts = Counter(min(max(int((score + 1) / 2 * _BINS), 0), _BINS - 1) for score in scores)
    edges = [signed(2 * step / _BINS - 1, 1) for step in range(_BINS + 1)]
    colours = ["negative"] * 4 + ["neutral"] * 2 + ["positive"] * 4
    spread = chart(
        "bars",
        [f"{edges[step]} to {edges[step + 1]}" for step in range(_BINS)],
        ("Reviews", "accent", [counts[step] for step in range(_BINS)]),
    )
    return spread | {"colours": colours, "ticks": [signed((2 * step + 1) / _BINS - 1, 1) for step in range(_BINS)]}
