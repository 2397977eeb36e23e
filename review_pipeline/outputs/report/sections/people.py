"""What a place's reviews say of each person that they name."""

from review_pipeline.outputs.report.records import PlaceRecords


def summarise_people(records: PlaceRecords) -> list[object]:
    return []
