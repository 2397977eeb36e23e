"""The specific things that a place's reviews keep saying."""

from review_pipeline.outputs.report.records import PlaceRecords


def summarise_themes(records: PlaceRecords) -> list[object]:
    return []
