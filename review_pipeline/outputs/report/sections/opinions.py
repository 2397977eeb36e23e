"""What reviewers praise and complain of."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from review_pipeline.outputs.formats import signed
from review_pipeline.outputs.report.charts import Chart, Periods, chart, recent_periods
from review_pipeline.outputs.report.labelled import Labelled, by_aspect, collect
from review_pipeline.outputs.report.records import PlaceRecords
from review_pipeline.outputs.report.sections.fixes import trend_after_fixes
from review_pipeline.text.insights import extractive_summary
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.warehouse.schema import Row

_BINS = 10
_QUOTES_SHOWN = 2
_LABEL_OF_KIND = {"issue": "negative", "strength": "positive"}


@dataclass(frozen=True)
class Opinions:
    tones: Labelled
    issues: Sequence[Row]
    strengths: Sequence[Row]
    aspects: Mapping[str, Labelled]  # Most mentioned first.
    periods: Periods | None
    over_time: Mapping[tuple[str, str], Labelled]  # By aspect and period.
    median_score: float
    spread: Chart
    disagreements: Sequence[LatestReview]

    @property
    def read(self) -> Sequence[LatestReview]:
        return self.tones.reviews


def summarise_opinions(records: PlaceRecords, insights: Sequence[Row]) -> Opinions | None:
    """A place's tones, topics, issues and strengths. None where no text has been scored."""
    reviews, tones = records.current, Labelled()
    for review in reviews:
        if review.label:
            tones.add(review, review.label)
    if not tones.reviews:
        return None
    speaking = [review for review in reviews if review.opinions]
    periods = recent_periods([review.reviewed_at_local for review in speaking]) if speaking else None
    over_time = collect(
        ((opinion.aspect, period), review, opinion.label)
        for review in speaking
        if periods and (period := periods.label_of(review.reviewed_at_local)) in periods.labels
        for opinion in review.opinions
    )
    aspects, quoted = by_aspect(reviews), set[str]()
    cards = [
        _card(row, said, quoted, records)
        for row in sorted(insights, key=lambda row: (row["position"], row["kind"]))
        # The table can be a run behind the reviews, so a card counts and quotes only what they say now.
        if (said := aspects.get(row["aspect"], Labelled()).having(_LABEL_OF_KIND[row["kind"]]))
    ]
    return Opinions(
        tones=tones,
        issues=[card for card in cards if card["kind"] == "issue"],
        strengths=[card for card in cards if card["kind"] == "strength"],
        aspects=aspects,
        periods=periods,
        over_time=over_time,
        median_score=median(review.score or 0 for review in tones.reviews),
        spread=_spread(tones.reviews),
        disagreements=sorted(filter(disagrees, reviews), key=lambda review: -abs(review.score or 0)),
    )


def disagrees(review: LatestReview) -> bool:
    """Whether the words say the opposite of the stars."""
    stars = review.review_rating
    return (stars >= 4 and review.label == "negative") or (stars <= 2 and review.label == "positive")


def _card(insight: Row, said: Sequence[LatestReview], quoted: set[str], records: PlaceRecords) -> Row:
    """An issue's or strength's card. It prefers reviews that are not in `quoted`, and adds its own there."""
    by_id = {review.review_id: review for review in said}
    stored = json.loads(insight["quotes"])
    quotes = [quote for quote in stored if quote["review_id"] in by_id]
    quotes = sorted(quotes, key=lambda quote: quote["review_id"] in quoted)[:_QUOTES_SHOWN]
    quoted.update(quote["review_id"] for quote in quotes)
    counts = {name: insight[name] for name in ("kind", "aspect", "review_count", "mention_count")}
    # The card shows the counts and the quotes, which an extractive summary would only repeat.
    is_extractive = insight["summary"] == extractive_summary(**counts, quote=stored[0]["quote"] if stored else None)
    shown = [(quote["quote"], by_id[quote["review_id"]]) for quote in quotes]
    trend = trend_after_fixes(insight["trend"], said, records) if insight["kind"] == "issue" else insight["trend"]
    return insight | {"quotes": shown, "trend": trend, "summary": None if is_extractive else insight["summary"]}


def _spread(scored: Sequence[LatestReview]) -> Chart:
    bins: list[list[LatestReview]] = [[] for _ in range(_BINS)]
    for review in scored:
        bins[min(max(int(((review.score or 0) + 1) / 2 * _BINS), 0), _BINS - 1)].append(review)
    edges = [signed(2 * step / _BINS - 1, 1) for step in range(_BINS + 1)]
    labels = [f"{edges[step]} to {edges[step + 1]}" for step in range(_BINS)]
    return chart("bars", labels, ("Reviews", "accent", list(map(len, bins)))) | {
        "colours": ["negative"] * 4 + ["neutral"] * 2 + ["positive"] * 4,
        "ticks": [signed((2 * step + 1) / _BINS - 1, 1) for step in range(_BINS)],
        "behind": [[(f"Tone from {label}", found) for label, found in zip(labels, bins, strict=True)]],
    }
