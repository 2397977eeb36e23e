"""The tables of groups and competitors, which the asset `places` writes beside its own."""

from collections.abc import Sequence

from review_pipeline.settings import Settings
from review_pipeline.warehouse.schema import Slice, Write
from review_pipeline.warehouse.tables import PLACE_COMPETITORS, PLACE_GROUPS


def link_writes(settings: Settings, place_ids: Sequence[str]) -> tuple[Write, Write]:
    """To be applied before the places are stored, since the fingerprint of those vouches for these too."""
    places = [settings.tracked[place_id] for place_id in place_ids if place_id in settings.tracked]
    groups = PLACE_GROUPS.frame(
        {"place_id": place.place_id, "group_name": name}
        for place in places
        for name in settings.groups_by_place[place.place_id]
    )
    competitors = PLACE_COMPETITORS.frame(
        {"place_id": place.place_id, "competitor_of": rival} for place in places for rival in place.competitor_of
    )
    where = Slice.of_places(place_ids)
    return Write(PLACE_GROUPS, where, groups), Write(PLACE_COMPETITORS, where, competitors)
