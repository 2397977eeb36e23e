"""A copy of the public tables that notebooks and BI tools can hold open without blocking a run."""

from pathlib import Path

import pyarrow.parquet

from review_pipeline.files import replacing
from review_pipeline.queries.latest_reviews import sized_batches
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Slice, to_rows


def write_parquet_copy(warehouse: Warehouse, folder: Path) -> dict[str, int]:
    """Returns each table's number of rows. Places are read in batches, which bounds memory."""
    sizes = {row["place_id"]: row["place_review_count"] for row in to_rows(warehouse.read(tables.PLACES))}
    pulled = warehouse.read(tables.RAW_PULLS, columns=["place_id"])["place_id"].unique()
    batches = list(sized_batches({place_id: sizes.get(place_id) for place_id in sorted({*sizes, *pulled})}))
    counts = dict.fromkeys((table.name for table in tables.PUBLIC), 0)
    for table in tables.PUBLIC:
        with (
            replacing(folder / f"{table.name}.parquet") as file,
            pyarrow.parquet.ParquetWriter(file, table.arrow_schema()) as writer,
        ):
            for batch in batches:
                rows = warehouse.read(table, Slice.of_places(batch))
                writer.write_table(table.arrow(rows))
                counts[table.name] += len(rows)
    return counts
