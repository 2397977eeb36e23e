"""A chain's table of locations, a page at a time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from review_pipeline.app.paging import Page, searched
from review_pipeline.outputs.report.overview import Overview
from review_pipeline.outputs.report.sections.comparison import Standing

if TYPE_CHECKING:
    from review_pipeline.app.visit import Visit

ORDERS = {"highest": "Highest stars first", "lowest": "Lowest stars first", "waiting": "Most in need of replies"}
_PER_PAGE = 25


def page_of_ranking(visit: "Visit", best_first: Sequence[Standing], overview: Overview) -> Page[Standing]:
    groups = {} if "group" in visit.path else visit.home.settings.groups_by_place  # A group's page tells of no other.

    def need(standing: Standing) -> tuple[int, int]:
        assert standing.place
        counts = overview.counts[standing.place.place_id]
        return -counts["critical"], -counts["waiting"]

    def words(standing: Standing) -> str:
        assert standing.place
        return " ".join([standing.place.name, standing.place.place_id, *groups.get(standing.place.place_id, ())])

    if (order := visit.query.get("order")) == "lowest":
        ordered = sorted(best_first, key=lambda standing: (not standing.is_ranked, (standing.rating or (6,))[0]))
    else:
        ordered = sorted(best_first, key=need) if order == "waiting" else list(best_first)
    return searched(visit, ordered, words, _PER_PAGE)
