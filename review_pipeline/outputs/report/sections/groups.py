"""Groups side by side, over the period in which their locations are ranked."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from review_pipeline.outputs.report.sections.comparison import Comparison, Standing, best_first, together
from review_pipeline.reviews.groups import group_folder_name


@dataclass(frozen=True)
class GroupStanding:
    name: str
    folder: str
    place_ids: Sequence[str]  # Of its locations.
    standing: Standing
    counts: Counter[str]  # The overview's, summed over the locations.


def compare_groups(
    groups: Mapping[str, Sequence[str]], comparison: Comparison | None, counts: Mapping[str, Counter[str]]
) -> list[GroupStanding]:
    """Best first. `counts` has the own locations, so a group's competitors stay out of its figures."""
    own, months = (comparison.own, comparison.months) if comparison else ((), 0)
    standings = {standing.place.place_id: standing for standing in own if standing.place}
    rows = []
    for name, members in groups.items():
        locations = [place_id for place_id in members if place_id in counts]
        standing = together([standings[place_id] for place_id in locations if place_id in standings], months, name)
        if standing.review_count and not standing.pace:  # Every one of its locations is flagged.
            standing = replace(standing, caveat="Old or partial data")
        totals = sum((counts[place_id] for place_id in locations), Counter[str]())
        rows.append(GroupStanding(name, group_folder_name(name), locations, standing, totals))
    return sorted(rows, key=lambda row: best_first(row.standing))
