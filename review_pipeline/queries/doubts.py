"""Why the tables may lag behind a place's reviews, so that an empty list is no good news."""

from collections.abc import Collection, Sequence
from datetime import UTC

from review_pipeline.queries.places import ReportPlace
from review_pipeline.queries.view import View
from review_pipeline.text.replies.privacy import is_private
from review_pipeline.warehouse.rows import marks

_UNSORTED = """
SELECT DISTINCT r.place_id FROM reviews_local AS r
LEFT JOIN review_triage AS t ON t.place_id = r.place_id AND t.version_id = r.version_id
LEFT JOIN reply_checks AS c ON c.place_id = r.place_id AND c.review_id = r.review_id
WHERE r.place_id IN ({places}) AND (
    (r.status <> 'removed' AND t.kind IS NULL)
    OR (r.place_id IN ({private}) AND r.owner_answer <> '' AND c.review_id IS NULL)
)"""
_WATCHED = "SELECT DISTINCT place_id FROM place_months WHERE removed_count IS NOT NULL AND place_id IN ({places})"


def unwatched_places(view: View, place_ids: Collection[str]) -> set[str]:
    """The places of which no pull could have shown that a review went, such as those with one imported file."""
    rows = view.warehouse.select(_WATCHED.format(places=marks(place_ids)), [*map(view.require, place_ids)])
    return set(place_ids) - {row["place_id"] for row in rows}


def unsorted_places(view: View, place_ids: Collection[str]) -> set[str]:
    """The places with reviews or replies that no round has judged yet."""
    settings = view.home.settings
    private = [key for key in place_ids if is_private(settings.preset_of(key)) and not settings.is_competitor(key)]
    sql = _UNSORTED.format(places=marks(place_ids), private=marks(private))
    rows = view.warehouse.select(sql, [*map(view.require, place_ids), *private]) if place_ids else []
    return {row["place_id"] for row in rows}


def reasons_for_doubt(view: View, listings: Sequence[ReportPlace]) -> list[tuple[str, str]]:
    """Each listing that is unwell, or that the tables have yet to catch up with: its name, and the reason."""
    place_ids, reasons = [each.place_id for each in listings], []
    of_places, unsorted = view.health(place_ids), unsorted_places(view, place_ids)
    for listing in listings:
        name, health, loaded_at = (
            view.directory.name(listing.place_id),
            of_places[listing.place_id],
            listing.last_pulled_at,
        )
        if not health.is_fine:
            reasons.append((name, health.problem))
        elif health.since and (not loaded_at or loaded_at.replace(tzinfo=UTC) < health.since):
            reasons.append((name, "Its latest reviews are pulled, but not read in yet."))
        elif listing.place_id in unsorted:
            reasons.append((name, "Some of its reviews are not sorted yet. The current or next run does that."))
    return reasons
